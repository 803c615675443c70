import * as Plot from "@observablehq/plot";
import type { VNode } from "preact";

import { blue, red } from "../../ui/colours";
import { Choice } from "../../ui/controls";
import { Chart, type Legend } from "../../ui/figure";
import { count, duration, percent, signed } from "../../ui/format";
import { at, largest, range, sum } from "../../ui/lists";
import { LongTable } from "../../ui/long_table";
import { chosenOf, isDark } from "../../ui/state";
import type { Run } from "../answer";
import { showStep } from "../links";
import type { RankSteps, StepColumn } from "./answer";
import { columnAxis, flagLegend, flags, nameOfColumn, stepWord } from "./step_strip";

// Ranks that wait for each other have steps of the same length, so the colour shows what differs within those.
const measures = {
  excess: "Own time beyond the median rank's",
  waiting: "Waiting for other ranks",
  kernels: "Time of computing kernels",
};
type Measure = keyof typeof measures;
type Row = RankSteps["rows"][number] & { excess: number[] };

/** A smaller share of a step is no news, and gets no full colour. */
const notableShare = 0.05;

/** Over the steps after the warm-up. */
function meanOf(strip: StepColumn[], values: number[]): number {
  const weights = strip.map(({ warm_up, steps }) => (warm_up ? 0 : steps));
  return sum(values.map((value, index) => value * at(weights, index))) / sum(weights);
}

function usualStep({ strip }: Run): number {
  return meanOf(
    strip,
    strip.map(({ time_ns }) => time_ns),
  );
}

function slowestOf(run: Run, rows: Row[]): Row {
  return largest(rows, ({ excess }) => meanOf(run.strip, excess)) ?? at(rows, 0);
}

function verdictOn(run: Run, rows: Row[]): string {
  const word = stepWord(run).toLowerCase();
  const other = run.ranks === 2 ? "the other" : "the median rank";
  const slowest = slowestOf(run, rows);
  // Each of two ranks has half of their difference.
  const rival = run.ranks === 2 ? rows.find((row) => row !== slowest) : undefined;
  const excess = meanOf(run.strip, slowest.excess) - (rival ? meanOf(run.strip, rival.excess) : 0);
  return excess < notableShare * usualStep(run)
    ? `On average, no rank needs ${percent(notableShare)} of a ${word} more than ${other}.`
    : `Rank ${slowest.rank} needs ${duration(excess)} more than ${other}, in a ${word} of ${duration(usualStep(run))}.`;
}

function HeatMap({ run, rows, measure }: { run: Run; rows: Row[]; measure: Measure }): VNode {
  const cells = rows.flatMap((row, y) =>
    run.strip.map((column, x) => ({ row, column, x1: x, x2: x + 1, y1: y, y2: y + 1, value: at(row[measure], x) })),
  );
  type Cell = (typeof cells)[number];
  const title = ({ row, column, x1: x }: Cell): string =>
    [
      `Rank ${row.rank}, ${nameOfColumn(run, column).toLowerCase()}${column.warm_up ? " (warm-up)" : ""}`,
      `own time: ${duration(at(row.own, x))} (${signed(duration)(at(row.excess, x))})`,
      `waiting for other ranks: ${duration(at(row.waiting, x))}`,
      at(row.kernels, x) > 0 ? `computing kernels: ${duration(at(row.kernels, x))}` : "",
    ].join("\n");
  const most = cells.reduce(
    (top, { column, value }) => (column.warm_up ? top : Math.max(top, Math.abs(value))),
    Math.max(2 * notableShare * usualStep(run), 1),
  );
  const neutral = isDark() ? "#2a3038" : "#eef0f3";
  const isSigned = measure === "excess";
  const colour = {
    type: "linear",
    domain: [-most, 0, most],
    range: [blue, neutral, isSigned ? red : blue],
    interpolate: "rgb",
    clamp: true,
  } satisfies Plot.ScaleOptions;
  const scale = Plot.scale({ color: colour });
  const legend: Legend = (isSigned ? [-1, -0.5, 0, 0.5, 1] : [0, 0.25, 0.5, 0.75, 1]).map((share) => [
    (isSigned ? signed(duration) : duration)(share * most),
    scale.apply(share * most) as string,
  ]);
  // With less than 20 pixels each, names overprint in some fonts, and the slowest rank could lose its own.
  const stride = Math.ceil(rows.length / 22);
  const named = rows.indexOf(slowestOf(run, rows));
  const place = { x1: "x1", x2: "x2", y1: "y1", y2: "y2" };
  return (
    <Chart
      title={`${measures[measure]}, in each ${stepWord(run).toLowerCase()}`}
      note={[
        "A rank's own time is the time that it does not spend waiting for other ranks. A straggler has more of it, and waits less. ",
        run.ranks === 2 && "The median of two ranks lies halfway between them. ",
        rows.length < run.ranks &&
          `Of the ${count(run.ranks)} ranks, these are the ${rows.length >> 1} slowest and a sample of the others. `,
        "Click a cell to see it on the timeline.",
      ]}
      legend={[...legend, ...flagLegend(run.strip)]}
      onPick={({ row, column }: Cell) => showStep(run, column.longest, row.rank)}
      plot={{
        height: 76 + Math.min(36 * rows.length, 448),
        x: columnAxis(run, 12),
        y: {
          label: null,
          domain: [rows.length, 0],
          ticks: range(rows.length).flatMap((y) => ((y - named) % stride === 0 ? [y + 0.5] : [])),
          tickFormat: (y: number) => `Rank ${at(rows, Math.floor(y)).rank}`,
          tickSize: 0,
        },
        color: colour,
        marks: [
          Plot.rect(cells, {
            ...place,
            fill: "value",
            insetBottom: 1,
            insetRight: run.strip.length > 60 ? 0 : 1,
            shapeRendering: "crispEdges",
          }),
          flags(run.strip, 0),
          Plot.tip(cells, Plot.pointer({ ...place, title, maxRadius: Infinity })),
        ],
      }}
    />
  );
}

export function Ranks({ run, steps }: { run: Run; steps: RankSteps }): VNode {
  const rows = steps.rows.map((row) => ({ ...row, excess: row.own.map((own, x) => own - at(steps.median_own, x)) }));
  const hasKernels = rows.some(({ kernels }) => kernels.some((time) => time > 0));
  const options: Measure[] = hasKernels ? ["excess", "waiting", "kernels"] : ["excess", "waiting"];
  const mean = (values: number[]): number => meanOf(run.strip, values);
  const linkToWorst = ({ rank, excess }: Row): VNode | undefined => {
    const behind = range(run.strip.length).filter((x) => !at(run.strip, x).warm_up && at(excess, x) > 0);
    const column = run.strip[largest(behind, (x) => at(excess, x)) ?? -1];
    return (
      column && (
        <button class="link" onClick={() => showStep(run, column.longest, rank)}>
          {nameOfColumn(run, column)}
        </button>
      )
    );
  };
  return (
    <>
      <p class="headline">{verdictOn(run, rows)}</p>
      <div class="controls">
        <Choice label="Colour shows" name="measure" options={options} describe={(one) => measures[one]} />
      </div>
      <HeatMap run={run} rows={rows} measure={chosenOf("measure", options)} />
      <h2>
        The mean {stepWord(run).toLowerCase()}
        {run.strip.some(({ warm_up }) => warm_up) && " after the warm-up"}
      </h2>
      <LongTable
        label="Ranks"
        name="ranks"
        rows={rows.toSorted((a, b) => mean(b.excess) - mean(a.excess))}
        columns={[
          { head: "Rank", cell: ({ rank }) => rank },
          { head: "Own time", cell: ({ own }) => duration(mean(own)) },
          { head: "Beyond the median", cell: ({ excess }) => signed(duration)(mean(excess)) },
          { head: "Waiting", cell: ({ waiting }) => duration(mean(waiting)) },
          hasKernels && { head: "Kernels", cell: ({ kernels }) => duration(mean(kernels)) },
          { head: "Furthest behind in", isText: true, cell: linkToWorst },
        ]}
      />
    </>
  );
}
