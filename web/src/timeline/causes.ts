import type { NodeId } from "../run/answer";
import type { Nanoseconds } from "../ui/format";
import { at, grouped, sum } from "../ui/lists";
import type { Span } from "./outline";
import type { Pick, Tracks } from "./scene";
import type { Track } from "./track";

export interface Cause {
  node: NodeId;
  /** Where it ran; 0 if nowhere. */
  row: number;
  time: Nanoseconds;
  spans: Span[];
}

function byValues(track: Track, span: Span): Cause[] {
  const items = track.meeting(span).filter((index) => track.overlap(index, span) > 0);
  return [...grouped(items, (index) => `${at(track.first, index)} ${at(track.second, index)}`).values()]
    .map((group) => ({
      node: at(track.first, at(group, 0)),
      row: at(track.second, at(group, 0)),
      time: sum(group.map((index) => track.overlap(index, span))),
      spans: group.map((index): Span => [
        Math.max(at(track.begin, index), span[0]),
        Math.min(at(track.end, index), span[1]),
      ]),
    }))
    .sort((a, b) => b.time - a.time);
}

/** The blame for a gap or a wait, the largest first. Nothing else has any. */
export function causesOf(tracks: Tracks, { band, index }: Pick): Cause[] {
  if (band.kind !== "gaps" && band.kind !== "waits") return [];
  return byValues(tracks.get(tracks.row(band.row).blame), band.track.span(index));
}

/** How long a row waited within the span, for each kind of wait. */
export function waitsOf(tracks: Tracks, row: number, span: Span): { kind: string; time: Nanoseconds }[] {
  const waits = byValues(tracks.get(tracks.row(row).waits), span);
  return waits.map(({ node, time }) => ({ kind: at(tracks.outline.wait_kinds, node), time }));
}

/** The time of these nodes' bars, and the part of it in which their rows wait. None of them may call another. */
export function waitingIn(tracks: Tracks, nodes: NodeId[]): Record<"time" | "waiting", Nanoseconds> {
  const wanted = new Set(nodes);
  const sums = { time: 0, waiting: 0 };
  for (const row of tracks.outline.rows) {
    const waits = tracks.get(row.waits);
    for (const lane of row.lanes.map((id) => tracks.get(id))) {
      for (let bar = 0; bar < lane.length; bar++) {
        if (!wanted.has(at(lane.first, bar))) continue;
        const span = lane.span(bar);
        const waiting = sum(waits.meeting(span).map((wait) => waits.overlap(wait, span)));
        sums.time += lane.time(bar);
        sums.waiting += Math.min(waiting, lane.time(bar)); // Waits may overlap.
      }
    }
  }
  return sums;
}
