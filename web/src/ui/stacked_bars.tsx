import * as Plot from "@observablehq/plot";
import type { ComponentChildren, VNode } from "preact";

import { Chart } from "./figure";
import { type Format, shortened, spaced } from "./format";
import { meaningOf } from "./glossary";
import { at, range } from "./lists";

interface Props<Key extends string> {
  title: string;
  note?: ComponentChildren;
  /** Of the axis. */
  label: string;
  bars: { name: string; parts: readonly (readonly [Key, number])[] }[];
  colours: Record<Key, string>;
  format: Format;
  wordFor?: (key: Key) => string;
}

const mostLabels = 40;

export function StackedBars<Key extends string>(props: Props<Key>): VNode {
  const { bars, colours, format, label, wordFor = spaced, ...figure } = props;
  const parts = bars.flatMap(({ name, parts: own }, bar) =>
    own
      .filter(([, value]) => value !== 0)
      .map(([key, value]) => ({
        bar,
        key,
        value,
        title: `${name}\n${wordFor(key)}: ${format(value)}\n${meaningOf(key) ?? ""}`,
      })),
  );
  const keys = (Object.keys(colours) as Key[]).filter((key) => parts.some((part) => part.key === key));
  const names = bars.map(({ name }) => shortened(name, 32));
  const stride = Math.ceil(bars.length / mostLabels);
  return (
    <Chart
      {...figure}
      legend={keys.map((key) => [wordFor(key), colours[key]])}
      plot={{
        height: 66 + Math.min(26 * bars.length, 20 * mostLabels),
        x: { label, labelArrow: "none", tickFormat: format, ticks: 6 },
        y: {
          label: null,
          domain: range(bars.length),
          ticks: range(bars.length).filter((bar) => bar % stride === 0),
          tickFormat: (bar: number) => at(names, bar),
          tickSize: 0,
          round: false,
          padding: stride > 1 ? 0 : 0.2,
        },
        color: { domain: keys, range: keys.map((key) => colours[key]) },
        marks: [Plot.barX(parts, { x: "value", y: "bar", fill: "key", title: "title", tip: true }), Plot.ruleX([0])],
      }}
    />
  );
}
