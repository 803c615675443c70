import * as Plot from "@observablehq/plot";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { meaningOf } from "./glossary";
import { fitted, overhang, textWidth, tidyLabels } from "./labels";
import { clamp } from "./lists";
import { useSize } from "./size";

export type Legend = [label: string, colour: string, shape?: "line" | "dashed"][];

const titleHeight = 28;

/** Above the plot, and as the title of the file. */
function addTitle(svg: SVGSVGElement, name: string): void {
  const [width, height] = [svg.width.baseVal.value, svg.height.baseVal.value + titleHeight];
  svg.setAttribute("height", String(height));
  svg.setAttribute("viewBox", `0 ${-titleHeight} ${width} ${height}`);
  const title = document.createElementNS(svg.namespaceURI, "title");
  title.textContent = `${name} · ${document.title}`;
  const heading = document.createElementNS(svg.namespaceURI, "text");
  heading.textContent = name;
  heading.setAttribute("x", "8");
  heading.setAttribute("y", "-9");
  heading.setAttribute("style", "fill: currentColor; font-size: 14px; font-weight: 600; text-anchor: start");
  svg.prepend(title, heading);
}

/** The file gets the colours that the page has now, so that it shows the same by itself. */
function save(svg: SVGSVGElement, name: string): void {
  const copy = svg.cloneNode(true) as SVGSVGElement;
  const { color, backgroundColor, fontFamily } = getComputedStyle(document.body);
  Object.assign(copy.style, { color, backgroundColor, fontFamily });
  copy.style.setProperty("--plot-background", backgroundColor);
  copy.querySelector('[aria-label="tip"]')?.remove();
  addTitle(copy, name);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" }));
  link.download = `${name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}.svg`;
  link.click();
}

interface FigureProps {
  title: string;
  note?: ComponentChildren;
}

/** A caption and a button to save the SVG within. */
export function Figure({ title, note, children }: FigureProps & { children: ComponentChildren }): VNode {
  const figure = useRef<HTMLElement>(null);
  const onSave = (): void => {
    const svg = figure.current?.querySelector("svg");
    if (svg) save(svg, title);
  };
  return (
    <figure ref={figure} aria-label={title}>
      <figcaption>
        <h3>{title}</h3>
        <button onClick={onSave}>Save as SVG</button>
      </figcaption>
      {children}
      {note !== undefined && <p class="faint">{note}</p>}
    </figure>
  );
}

const lineHeight = 18;

/** As marks above the frame, so that a saved plot has its legend. Returns them with the height that they need. */
function legendMarks(legend: Legend, width: number, left: number, top: number): [Plot.Markish[], number] {
  let x = 8;
  let line = 0;
  const placed = legend.map(([name, colour, shape]) => {
    const label = fitted(name, width - 44);
    const length = 36 + textWidth(label);
    if (x > 8 && x + length > width) [x, line] = [8, line + 1];
    x += length;
    return { name, label, colour, shape, x: x - length, line };
  });
  const height = legend.length > 0 ? (line + 1) * lineHeight + 4 : 0;
  const marks = placed.flatMap((entry) => {
    const place = { frameAnchor: "top-left", dy: entry.line * lineHeight - height - top + 6, facet: null } as const;
    const sign = { line: "━", dashed: "╍", box: "■" }[entry.shape ?? "box"];
    const title = (): string => meaningOf(entry.name.toLowerCase().replaceAll(" ", "_")) ?? entry.name;
    return [
      Plot.text([sign], { ...place, dx: entry.x - left, fill: entry.colour, fontSize: 14 }),
      Plot.text([entry.label], { ...place, dx: entry.x - left + 17, dy: place.dy + 1, title }),
    ];
  });
  return [marks, height];
}

interface ChartProps extends FigureProps {
  legend?: Legend;
  plot: Plot.PlotOptions;
  /** Gets the datum whose tip was showing at a click or at Enter. */
  onPick?: (datum: never) => void;
}

type Drawing = ReturnType<typeof Plot.plot>;

function draw({ plot, legend: entries = [], title }: ChartProps, width: number, more: [number, number]): Drawing {
  const { marks = [], height = 300, marginLeft: left = 40, marginRight: right = 16, ...options } = plot;
  const marginLeft = Math.min(left + more[0], 0.55 * width);
  const top = options.y?.label === null ? 12 : 32;
  const [legend, legendHeight] = legendMarks(entries, width, marginLeft, top);
  const svg = Plot.plot({
    width,
    height: height + legendHeight,
    marginLeft,
    marginRight: right + more[1],
    marginTop: top + legendHeight,
    marginBottom: 44,
    ariaLabel: title,
    style: { fontSize: "12px" },
    figure: false,
    ...options,
    x: { labelOffset: 39, ...options.x },
    marks: [...legend, ...marks],
  });
  // Plot would put this label at the very top, where the legend is.
  svg.querySelector('[aria-label="y-axis label"] text')?.setAttribute("dy", String(legendHeight + 10));
  return svg;
}

const moves: Record<string, number | undefined> = {
  ArrowRight: 1,
  ArrowDown: 1,
  ArrowLeft: -1,
  ArrowUp: -1,
  Home: -Infinity,
  End: Infinity,
};

/** Shows the tip of a mark as the pointer would, and returns the index of that mark. */
function pointAt(svg: Element, wanted: number): number {
  const marks = svg.querySelectorAll(
    ":is([aria-label=dot], [aria-label=bar], [aria-label=rect], [aria-label=cell]) > *",
  );
  const index = clamp(wanted, 0, marks.length - 1);
  const box = marks[index]?.getBoundingClientRect();
  if (box)
    svg.dispatchEvent(
      new PointerEvent("pointermove", { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2 }),
    );
  return index;
}

/** With the keyboard's focus on it, the arrows go from mark to mark. */
export function Chart(props: ChartProps): VNode {
  const holder = useRef<HTMLDivElement>(null);
  const cursor = useRef(-1);
  const { width } = useSize(holder);
  useLayoutEffect(() => {
    if (width === 0 || !holder.current) return;
    let svg = draw(props, width, [0, 0]);
    holder.current.replaceChildren(svg);
    const more = overhang(svg);
    if (more.some((pixels) => pixels > 0)) holder.current.replaceChildren((svg = draw(props, width, more)));
    tidyLabels(svg);
  });
  const drawing = (): Drawing | null => holder.current?.firstElementChild as Drawing | null;
  const pick = (): void => {
    const datum: unknown = drawing()?.value;
    if (datum) props.onPick?.(datum as never);
  };
  const onKey = (event: KeyboardEvent): void => {
    const [svg, move] = [drawing(), moves[event.key]];
    if (event.key === "Enter") {
      // A new drawing has lost the tip, and Plot shows one only in the next frame.
      if (svg && !svg.value && cursor.current >= 0) pointAt(svg, cursor.current);
      requestAnimationFrame(pick);
    }
    if (!svg || move === undefined) return;
    event.preventDefault();
    cursor.current = pointAt(svg, cursor.current + move);
  };
  return (
    <Figure title={props.title} note={props.note}>
      <div
        ref={holder}
        class={props.onPick ? "picks" : ""}
        role="group"
        aria-label="Plot; the arrow keys show its values"
        tabIndex={0}
        onClick={pick}
        onKeyDown={onKey}
        onBlur={() => drawing()?.dispatchEvent(new PointerEvent("pointerleave", { pointerType: "mouse" }))}
      />
    </Figure>
  );
}
