import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";

import type { NodeId, Run } from "../run/answer";
import type { Calls } from "../run/calls";
import { SearchSum } from "../run/costs";
import { KindLegend } from "../run/kind_legend";
import { css } from "../ui/colours";
import { Choice, isOn, query, Search, Swatch, Switch } from "../ui/controls";
import { duration, plural, shortened, spaced } from "../ui/format";
import { Explained, Term } from "../ui/glossary";
import { choose, chosen, chosenNumber, chosenOf, isDark } from "../ui/state";
import { unpack } from "../ui/unpack";
import { arrowsIn, arrowTracks } from "./arrows";
import { causesOf } from "./causes";
import { Details, summaryOf } from "./details";
import { bandColours } from "./draw";
import { matchesOfKind, matchesOfNodes } from "./emphasis";
import { firstMatch, Navigator } from "./navigator";
import { countMatches } from "./picking";
import { nameOf, Scene, Tracks } from "./scene";
import { Surface } from "./surface";
import { readTracks } from "./track";

interface Props {
  run: Run;
  calls: Calls;
  /** A finding's nodes. */
  marked?: NodeId[] | undefined;
}

/** The pattern whose instances are the gaps. */
const idleDevice = "idle_device";

function Legend({ calls, scene }: { calls: Calls; scene: Scene }): VNode {
  const entries = [
    ["gaps", <Term of="device_idle" />],
    ["waits", "wait"],
    ["on_path", <Term of="critical">critical path</Term>],
    ["marks", "pattern"],
  ] as const;
  return (
    <>
      <KindLegend calls={calls} />
      {entries.map(
        ([kind, label]) =>
          scene.bands.some((band) => band.kind === kind) && <Swatch colour={css(bandColours[kind])}>{label}</Swatch>,
      )}
      {calls.samplePeriod !== null && (
        <span class="swatch sampled">
          <i />
          <Explained meaning="A striped bar comes from samples, so its times are estimates. A plain one was timed.">
            sampled
          </Explained>
        </span>
      )}
    </>
  );
}

function Help({ folds }: { folds: boolean }): VNode {
  const keys = [
    [["A", "D"], "pan"],
    [["W", "S"], "zoom"],
    [["↑", "↓", "←", "→"], "select"],
    [["Enter"], "zoom to it"],
    [["F"], "fold a thread"],
    [["N"], "next match"],
    [["0", "T", "G"], "whole run, typical step, longest gap"],
  ] as const;
  return (
    <p class="faint">
      Click a gap or a wait for its cause{folds && ", and a thread's name to fold it"}. Drag to pan; zoom with Ctrl and
      the wheel.
      <br />
      {keys
        .filter(([[name]]) => folds || name !== "F")
        .map(([names, meaning]) => [names.map((name) => <kbd>{name}</kbd>), ` ${meaning}\u2003`])}
    </p>
  );
}

function Loaded({ run, tracks, calls, marked }: Props & { tracks: Tracks }): VNode {
  const { outline } = tracks;
  const present = useMemo(() => {
    const found = new Set(outline.rows.flatMap((row) => [...new Set(tracks.get(row.marks).first)]));
    return outline.patterns.filter(
      (name, index) => found.has(index) || (name === idleDevice && outline.rows.some(({ gaps }) => gaps !== undefined)),
    );
  }, [tracks]);
  const patterns = ["all", "none", ...present];
  const pattern = chosenOf("pattern", patterns);
  const folds = chosen("fold") ?? "";
  const scene = useMemo(
    () => new Scene(tracks, new Set(folds.split("_").map(Number)), pattern),
    [tracks, folds, pattern],
  );

  const search = query();
  const asked = chosenNumber("show");
  const shown = !marked && calls.has(asked) ? asked : undefined;
  const subject = useMemo(() => {
    const nodes = shown !== undefined ? [shown] : marked;
    if (nodes) return matchesOfNodes(calls, nodes);
    return present.includes(pattern) ? matchesOfKind(pattern === idleDevice ? "gaps" : "marks") : null;
  }, [shown, marked, pattern]);
  const matches = useMemo(
    () => (search === "" ? subject : matchesOfNodes(calls, calls.named(search))),
    [search, subject],
  );

  const opening = useMemo(() => (subject ? firstMatch(scene, subject) : undefined), [scene, subject]);
  const navigator = new Navigator(scene, matches, opening);
  const { span, pick } = navigator;
  const rank = chosenNumber("rank");
  const ofRank = scene.blocks.find(({ row }) => row.rank === rank);
  const sum = useMemo(() => <SearchSum calls={calls} keys={["host", "device", "critical"]} withCallees />, [search]);
  const causes = useMemo(() => (pick ? causesOf(tracks, pick) : []), [scene, pick && nameOf(pick)]);
  const showsArrows = isOn("arrows");
  // A finding is read together with what runs around it, so only a search fades the rest.
  const fades = search !== "";
  const frames = !fades && (shown !== undefined || marked !== undefined);
  const drawing = useMemo(
    () => ({ calls, matches: fades || frames ? matches : null, fades, showsArrows, pick, causes }),
    [matches, showsArrows, causes, isDark()],
  );
  const hidesArrows = showsArrows && arrowTracks(scene).some((track) => arrowsIn(track, span) === null);
  const button = (label: string, key: string): VNode => <button onClick={() => navigator.press(key)}>{label}</button>;

  return (
    <section aria-label="Timeline view">
      {outline.kept.length > 0 && (
        <p class="warning">
          This run has at least {plural(outline.bars, "bar")}, too many for one page. The timeline keeps the time around
          a typical step and around the longest. The figures of all other views cover the whole run.
        </p>
      )}
      {outline.ranks_left_out > 0 && (
        <p class="warning">
          The timeline leaves out {plural(outline.ranks_left_out, "rank")}, which other processes of the analysis held.
          All other views cover the whole run.
        </p>
      )}
      <div class="controls">
        <span class="group">
          {button("Zoom in", "w")}
          {button("Zoom out", "s")}
          {button("Whole run", "0")}
          {outline.steps !== undefined && button("Typical step", "t")}
          {scene.bands.some(({ kind }) => kind === "gaps") && button("Longest gap", "g")}
        </span>
        <span class="group">
          <Search onEnter={(backwards) => navigator.press(backwards ? "N" : "n")} />
          {matches && [
            button("Previous", "N"),
            button("Next", "n"),
            <span role="status">{plural(countMatches(scene, matches), "match", "matches")}</span>,
          ]}
        </span>
        {shown !== undefined && (
          <button onClick={() => choose({ show: null })}>{shortened(calls.label(shown), 30)} ✕</button>
        )}
        {present.length > 0 && (
          <Choice label="Patterns" name="pattern" options={patterns} describe={spaced} resets={["pick"]} />
        )}
        {arrowTracks(scene).some(({ length }) => length > 0) && <Switch name="arrows">Arrows</Switch>}
      </div>
      {sum}
      <Surface
        scene={scene}
        span={span}
        top={chosenNumber("scroll") ?? (ofRank && ofRank.top - scene.headHeight)}
        drawing={drawing}
        describe={(one) => summaryOf({ tracks, calls, pick: one })}
        onSpan={(to) => navigator.show(to)}
        onScroll={(top) => choose({ scroll: top })}
        onPick={(one) => navigator.choosePick(one)}
        onFold={(row) => navigator.fold(row)}
        onKey={(key) => navigator.press(key)}
      />
      <div class="controls faint">
        <Legend calls={calls} scene={scene} />
        {frames && (
          <span class="swatch framed">
            <i />
            {shown === undefined ? "the finding's code" : shortened(calls.label(shown), 30)}
          </span>
        )}
        <span>{duration(span[1] - span[0])} in view</span>
        {hidesArrows && <span>Zoom in for the arrows.</span>}
      </div>
      <div class="panel" role="region" aria-label="Selection" aria-live="polite">
        {pick ? (
          <Details run={run} tracks={tracks} calls={calls} pick={pick} causes={causes} />
        ) : (
          <Help folds={scene.blocks.some(({ row }) => row.lanes.length > 1)} />
        )}
      </div>
    </section>
  );
}

let loading: Promise<Tracks> | undefined;

/** The tracks, or why there are none. They are unpacked when first needed, so that they do not delay the verdict. */
export function useTracks({ timeline: outline }: Run): Tracks | string {
  const [state, setState] = useState<Tracks | string>("Unpacking the timeline…");
  useEffect(() => {
    loading ??= unpack("tracks").then((bytes) => new Tracks(outline, readTracks(bytes)));
    loading.then(setState, (error: unknown) => setState(`The timeline is damaged. ${String(error)}`));
  }, [outline]);
  return state;
}

export function Timeline(props: Props): VNode {
  const tracks = useTracks(props.run);
  return typeof tracks === "string" ? <p class="faint">{tracks}</p> : <Loaded tracks={tracks} {...props} />;
}
