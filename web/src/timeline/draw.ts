import type { Calls } from "../run/calls";
import type { Rgb } from "../ui/colours";
import { duration, number, shortened } from "../ui/format";
import { at, grouped } from "../ui/lists";
import { arrowsIn, arrowsOf, arrowTracks, drawArrows } from "./arrows";
import type { Cause } from "./causes";
import type { Span } from "./outline";
import { packed, paintLine } from "./pixels";
import { axisHeight, type Band, type BandKind, holdsNodes, laneHeight, type Pick } from "./scene";
import type { Track } from "./track";
import { joined, type Viewport } from "./viewport";

export const bandColours = {
  steps: [176, 184, 196],
  gaps: [240, 150, 140],
  waits: [246, 186, 150],
  marks: [160, 90, 200],
  on_path: [214, 40, 40],
} satisfies Partial<Record<BandKind, Rgb>>;

export interface Drawing {
  calls: Calls;
  /** The part of a band that stands out, if anything does. */
  matches: ((band: Band) => Track) | null;
  /** Whether the rest fades. If not, the matches get a frame. */
  fades: boolean;
  showsArrows: boolean;
  pick: Pick | undefined;
  causes: Cause[];
}

interface Label {
  text: string;
  x: number;
  y: number;
  width: number;
  isDimmed: boolean;
}

const characterWidth = 6.2;
const lines = new OffscreenCanvas(1, 1);
const narrowestLabel = 26;

/** Slanted stripes, for sampled bars. */
function stripes(context: CanvasRenderingContext2D): CanvasPattern | string {
  const size = 7;
  const tile = new ImageData(size, size);
  const pixels = new Uint32Array(tile.data.buffer);
  for (let y = 0; y < size; y++)
    for (const x of [0, 1]) pixels[y * size + ((size - y + x) % size)] = packed([255, 255, 255]) | (140 << 24);
  const canvas = new OffscreenCanvas(size, size);
  canvas.getContext("2d")?.putImageData(tile, 0, 0);
  return context.createPattern(canvas, "repeat") ?? "transparent";
}

function labelOf(view: Viewport, calls: Calls, band: Band, track: Track, index: number): string {
  const time = duration(track.time(index));
  if (band.kind === "steps") return `step ${at(track.first, index)}, ${time}`;
  if (band.kind === "gaps") return `idle ${time}`;
  if (band.kind === "waits") return at(view.scene.tracks.outline.wait_kinds, at(track.first, index));
  return calls.label(at(track.first, index));
}

function matchesIn(band: Band, { matches }: Drawing): Track[] {
  return matches ? (band.lanes ?? [band]).map(matches).filter(({ length }) => length > 0) : [];
}

/** The times that the tracks cover, to the pixel, so that their number depends on the width alone. */
function coveredBy(tracks: Track[], view: Viewport): Span[] {
  if (tracks.length === 0) return [];
  const line = new Uint32Array(Math.max(view.width - view.gutter, 0));
  for (const track of tracks) paintLine(line, track, view.span, { colour: () => 0, full: 255, least: 255 });
  const pixels = [...line.keys()].filter((x) => line[x] !== 0).map((x) => view.gutter + x);
  return joined(
    pixels.map((x): Span => [view.time(x), view.time(x + 1)]),
    3 / view.scale,
  );
}

/** Paints one line of pixels for each band, and stretches it to the band's height. */
function drawBands(context: CanvasRenderingContext2D, view: Viewport, bands: Band[], drawing: Drawing): Label[] {
  const width = view.width - view.gutter;
  const pixels = Math.round(width * devicePixelRatio);
  if (bands.length === 0 || pixels <= 0) return [];
  const image = new ImageData(pixels, bands.length);
  const all: Label[] = [];
  const sampled: { band: Band; left: number; right: number }[] = [];
  for (const [order, band] of bands.entries()) {
    let labels: Label[] = [];
    const line = new Uint32Array(image.data.buffer, 4 * order * pixels, pixels);
    const fixed = band.kind === "bars" || band.kind === "critical" ? undefined : packed(bandColours[band.kind]);
    const paint = (track: Track, full: number, least: number): void =>
      paintLine(line, track, view.span, {
        full,
        least,
        colour: (index) => fixed ?? packed(at(drawing.calls.shades, at(track.first, index))),
        onWide: (index, left, right) => {
          if (band.height < 12) return;
          if (track === band.track && holdsNodes(band) && drawing.calls.isSampled(at(track.first, index))) {
            const last = sampled.at(-1);
            if (last?.band === band && left - last.right < 1) last.right = right;
            else sampled.push({ band, left, right });
          }
          if (right - left < narrowestLabel) return;
          const [x, y] = [view.gutter + left / devicePixelRatio + 3, view.y(band) + band.height / 2];
          const text = labelOf(view, drawing.calls, band, track, index);
          const room = (right - left) / devicePixelRatio - 5;
          if (drawing.matches) labels = labels.filter((below) => below.x + below.width < x || below.x > x + room);
          labels.push({ text, x, y, width: room, isDimmed: full < 255 });
        },
      });
    if (drawing.fades && band.row + Number(holdsNodes(band)) > 0) paint(band.track, 60, 15);
    else paint(band.track, 255, band.kind === "gaps" || band.kind === "on_path" ? 10 : 70);
    for (const track of matchesIn(band, drawing)) paint(track, 255, 200);
    all.push(...labels);
  }
  [lines.width, lines.height] = [pixels, bands.length];
  lines.getContext("2d")?.putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  for (const [order, band] of bands.entries())
    context.drawImage(lines, 0, order, pixels, 1, view.gutter, view.y(band), width, band.height - 1);
  if (sampled.length === 0) return all;
  [context.globalCompositeOperation, context.fillStyle] = ["source-atop", stripes(context)];
  for (const { band, left, right } of sampled)
    context.fillRect(
      view.gutter + left / devicePixelRatio,
      view.y(band),
      (right - left) / devicePixelRatio,
      band.height - 1,
    );
  context.globalCompositeOperation = "source-over";
  return all;
}

/** Ticks count from the first one where the run's time would need too many digits. */
function drawAxis(context: CanvasRenderingContext2D, view: Viewport): void {
  const zero = view.scene.tracks.outline.window[0];
  const [begin, end] = [view.span[0] - zero, view.span[1] - zero];
  const rough = 110 / view.scale;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10);
  const coarse = 10 ** Math.ceil(Math.log10(end - begin) + 0.5);
  const origin = end > 1000 * step ? Math.floor(begin / coarse) * coarse : 0;
  context.fillText(origin === 0 ? "Time" : `Time after ${number(origin / 1e9, 12)} s`, 8, axisHeight / 2);
  for (let tick = Math.ceil(begin / step) * step; tick < end; tick += step) {
    const x = Math.round(view.x(tick + zero));
    context.fillRect(x, 4, 1, axisHeight - 8);
    if (x < view.width - 60) context.fillText(duration(tick - origin, 6), x + 4, axisHeight / 2);
  }
}

function drawNames(context: CanvasRenderingContext2D, view: Viewport, colour: (name: string) => string): void {
  const { blocks, tracks } = view.scene;
  for (const [index, block] of blocks.entries()) {
    if (!view.shows(block)) continue;
    const { row, number: own, isOpen } = block;
    const top = block.top - view.scroll;
    const startsRank = blocks[index - 1]?.row.rank !== row.rank;
    context.fillStyle = colour(startsRank ? "faint" : "line");
    context.fillRect(0, top, view.width, startsRank || row.kind === "device" ? 1 : 0.5);
    const y = Math.min(Math.max(top, view.scene.headHeight), top + block.height - laneHeight - 4) + 11;
    const indent = row.kind === "stream" ? 30 : 18;
    context.fillStyle = colour("ink");
    if (row.lanes.length > 1) context.fillText(isOpen ? "▾" : "▸", 6, y);
    const name = row.kind === "stream" ? row.name : tracks.nameOf(own);
    context.fillText(shortened(name, Math.floor((view.gutter - indent - 4) / characterWidth)), indent, y);
  }
}

/** Covers the times that a page too large for all has left out. */
function drawOmissions(context: CanvasRenderingContext2D, view: Viewport, colour: (name: string) => string): void {
  const { kept } = view.scene.tracks.outline;
  if (kept.length === 0) return;
  const edges = [view.span[0], ...kept.flat(), view.span[1]].map((time) =>
    Math.max(view.gutter, Math.min(view.x(time), view.width)),
  );
  for (let i = 0; i < edges.length; i += 2) {
    const [left, width] = [at(edges, i), at(edges, i + 1) - at(edges, i)];
    if (width <= 0) continue;
    context.fillStyle = colour("panel");
    context.fillRect(left, axisHeight, width, view.height);
    context.fillStyle = colour("faint");
    if (width > 130) context.fillText("not kept in this page", left + 8, axisHeight + 12);
  }
}

export function draw(canvas: HTMLCanvasElement, view: Viewport, drawing: Drawing): void {
  const context = canvas.getContext("2d");
  if (!context) return;
  const style = getComputedStyle(canvas);
  const colour = (name: string): string => style.getPropertyValue(`--${name}`);
  const { scene } = view;
  const { pick } = drawing;
  const clipped = (left: number, top: number, paint: () => void): void => {
    context.save();
    context.beginPath();
    context.rect(left, top, view.width, view.height);
    context.clip();
    paint();
    context.restore();
  };
  const frame = (span: Span, top: number, height: number): void => {
    const [left, right] = [Math.max(view.x(span[0]), -5), Math.min(view.x(span[1]), view.width + 5)];
    if (left <= right) context.strokeRect(left, top, Math.max(right - left, 1), height);
  };
  const drawWithLabels = (bands: Band[]): void => {
    for (const { text, x, y, width, isDimmed } of drawBands(context, view, bands, drawing)) {
      context.fillStyle = isDimmed ? colour("faint") : "#14171a";
      context.fillText(shortened(text, Math.floor(width / characterWidth)), x, y, width);
    }
    context.strokeStyle = colour("ink");
    const frames = drawing.matches !== null && !drawing.fades;
    // The selection must show around a match's frame.
    context.lineWidth = frames ? 5 : 2;
    if (pick && bands.includes(pick.band.foldedIn ?? pick.band))
      frame(pick.band.track.span(pick.index), view.y(pick.band), pick.band.height - 1);
    if (!frames) return;
    [context.strokeStyle, context.lineWidth] = [colour("framed"), 2];
    for (const band of bands.filter(({ kind }) => kind !== "on_path"))
      for (const span of coveredBy(matchesIn(band, drawing), view)) frame(span, view.y(band), band.height - 1);
  };

  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, view.width, view.height);
  context.font = `11px ${style.fontFamily}`;
  context.textBaseline = "middle";
  const head = scene.bands.filter(({ row }) => row === 0);
  context.fillStyle = colour("faint");
  drawAxis(context, view);
  for (const { kind, top, height } of head)
    context.fillText(kind === "steps" ? "Steps" : "Critical path", 8, top + height / 2);
  clipped(view.gutter, axisHeight, () => drawWithLabels(head));
  clipped(0, scene.headHeight, () => drawNames(context, view, colour));
  clipped(view.gutter, scene.headHeight, () => {
    drawWithLabels(scene.bands.filter((band) => band.row > 0 && view.shows(band)));
    context.strokeStyle = colour("accent");
    for (const [row, causes] of grouped(drawing.causes, (cause) => cause.row)) {
      const block = scene.block(row);
      const spans = joined(
        causes.flatMap((cause) => cause.spans),
        4 / view.scale,
      );
      if (block) for (const span of spans) frame(span, block.top - view.scroll + 1, block.height - 2);
    }
    context.strokeStyle = colour("ink");
    for (const track of arrowTracks(scene)) {
      [context.globalAlpha, context.lineWidth] = [0.4, 1];
      if (drawing.showsArrows) drawArrows(context, view, track, arrowsIn(track, view.span) ?? []);
      [context.globalAlpha, context.lineWidth] = [1, 1.5];
      if (pick) drawArrows(context, view, track, arrowsOf(track, pick));
    }
  });
  drawOmissions(context, view, colour);
}
