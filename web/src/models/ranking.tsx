import * as Plot from "@observablehq/plot";
import type { VNode } from "preact";

import { axis, drawable, withRoom } from "../ui/axes";
import { blue } from "../ui/colours";
import { interval } from "../ui/estimate";
import { Chart } from "../ui/figure";
import { inUnit, point } from "../ui/format";
import { at, largest, range } from "../ui/lists";
import { LongTable } from "../ui/long_table";
import { PathLink } from "../ui/path_link";
import { tailOf, wholeRun } from "../ui/path_tree";
import { Prose } from "../ui/prose";
import { go } from "../ui/state";
import type { Model, Models } from "./answer";
import { estimateAt, obstacleAt, type Place, pointAt } from "./grid";

interface Props {
  models: Models;
  list: Model[];
  place: Place;
}

const ranked = 20;

function Bars({ models, list, place }: Props): VNode {
  const metric = list[0]?.metric ?? "";
  const format = inUnit(models.units[metric]);
  const all = list.flatMap((model) => {
    const estimate = estimateAt(models, model, place);
    return estimate ? [{ model, value: estimate[0], low: estimate[1], high: estimate[2] }] : [];
  });
  const bars = all
    .sort((a, b) => b.value - a.value)
    .slice(0, ranked)
    .map((bar, rank) => ({
      ...bar,
      rank,
      title: `${tailOf(bar.model.callpath, 200)}\n${format(bar.value)}\n${interval(bar.low, bar.high, format)}`,
    }));
  if (bars.length === 0) return <p>No model makes a prediction at this point.</p>;
  const names = bars.map(({ model }) => tailOf(model.callpath, 60));
  const x = axis(
    metric,
    withRoom(
      [0, ...bars.map(({ value }) => value)],
      bars.map(({ high }) => high),
    ),
    format,
  );
  type Bar = (typeof bars)[number];
  return (
    <Chart
      onPick={(bar: Bar) => go({ view: "models", path: bar.model.callpath, search: null })}
      title={`Ranking at ${point(pointAt(models, place))}`}
      note={`The largest ${bars.length} of ${all.length} predictions, with their 90% intervals. Click a bar for its model.`}
      plot={{
        height: 66 + 24 * bars.length,
        x,
        y: {
          label: null,
          domain: range(bars.length),
          tickFormat: (rank: number) => at(names, rank),
          tickSize: 0,
          padding: 0.25,
        },
        marks: [
          Plot.barX(bars, { x: "value", y: "rank", fill: blue, title: "title", tip: true }),
          Plot.ruleY(bars, {
            clip: true,
            x1: (bar: Bar) => drawable(x, bar.low),
            x2: (bar: Bar) => drawable(x, bar.high),
            y: "rank",
            marker: "tick",
          }),
        ],
      }}
    />
  );
}

function mostMeasured({ fitted_to }: Model): number {
  return largest(fitted_to, (value) => value) ?? 0;
}

export function Ranking({ models, list: all, place }: Props): VNode {
  const list = all.filter(({ callpath }) => callpath !== wholeRun || all.length === 1);
  const unknown = list
    .filter((model) => estimateAt(models, model, place) === null)
    .sort((a, b) => mostMeasured(b) - mostMeasured(a));
  if (list.length === 0) return <p>Nothing matches.</p>;
  return (
    <>
      {unknown.length > 0 && (
        <p class="warning">
          The ranking lacks {unknown.length} of {list.length} call paths, which cannot be predicted at this point. They
          are listed below it.
        </p>
      )}
      <Bars models={models} list={list} place={place} />
      {unknown.length > 0 && (
        <LongTable
          label="Not predicted"
          name="unknown"
          rows={unknown}
          columns={[
            { head: "Call path", isText: true, cell: ({ callpath }) => <PathLink callpath={callpath} view="models" /> },
            { head: "Most measured", cell: (model) => inUnit(models.units[model.metric])(mostMeasured(model)) },
            {
              head: "Why there is no prediction",
              isText: true,
              cell: (model) => <Prose text={obstacleAt(models, model, place) ?? ""} />,
            },
          ]}
        />
      )}
    </>
  );
}
