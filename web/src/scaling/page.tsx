import type { VNode } from "preact";

import { useColours } from "../ui/colours";
import { Choice } from "../ui/controls";
import { inUnit, level, number, percent } from "../ui/format";
import { Formula } from "../ui/formula";
import { Conclusion, Frame, Paragraphs, Warnings } from "../ui/frame";
import { Term } from "../ui/glossary";
import { ascending, largest } from "../ui/lists";
import { LongTable } from "../ui/long_table";
import { tailOf } from "../ui/path_tree";
import { StackedBars } from "../ui/stacked_bars";
import { chosenOf } from "../ui/state";
import { Table } from "../ui/table";
import { losses, messageParts, type ScalingPoint, type Study } from "./answer";
import { Isoefficiency, nameOf, OverProcessors } from "./charts";

function largestOf(points: ScalingPoint[]): ScalingPoint | undefined {
  const most = Math.max(...points.map(({ processors }) => processors));
  return largest(
    points.filter(({ processors }) => processors === most),
    ({ size }) => size ?? 0,
  );
}

function Sizes({ study }: { study: Study }): VNode {
  const size = study.size !== null && {
    head: study.size,
    cell: (row: { size: number | null }) => level(row.size ?? 0),
  };
  const count = (value: number, most: number): string => `${level(value)}${value >= most ? " or more" : ""}`;
  return (
    <div>
      {study.over_processors.length > 0 && <h2>Amdahl's law</h2>}
      {study.over_processors.length > 0 && (
        <Table
          label="Amdahl's law"
          rows={study.over_processors}
          columns={[
            size,
            { head: "Serial fraction", cell: ({ amdahl }) => percent(amdahl.serial_fraction) },
            {
              head: <Term of="amdahl_limit">Amdahl's limit</Term>,
              cell: ({ amdahl }) => (amdahl.limit === null ? "no limit" : number(amdahl.limit)),
            },
            { head: "The law is off by", cell: ({ amdahl }) => percent(amdahl.misfit) },
          ]}
        />
      )}
      {study.best.length > 0 && <h2>The best number of processors</h2>}
      {study.best.length > 0 && (
        <Table
          label="Best counts"
          rows={study.best}
          columns={[
            size,
            {
              head: "Fastest",
              cell: ({ fastest, low, high, most_considered: most }) =>
                fastest === null
                  ? `the time still falls at ${level(most)}`
                  : `${count(fastest, most)}${low !== null && high !== null && low < high ? ` (${count(low, most)} to ${count(high, most)})` : ""}`,
            },
            {
              head: `Most at ${percent(study.efficiency)}`,
              cell: (best) => (best.efficient === null ? "never reached" : count(best.efficient, best.most_considered)),
            },
            { head: "Basis", isText: true, cell: ({ predicted }) => (predicted ? "predicted" : "measured") },
          ]}
        />
      )}
    </div>
  );
}

function Points({ study }: { study: Study }): VNode {
  const format = inUnit(study.unit);
  return (
    <div>
      <h2>The measured points</h2>
      <LongTable
        label="Points"
        name="points"
        rows={study.points}
        columns={[
          { head: "Point", isText: true, cell: (point) => nameOf(study, point) },
          { head: "Time", cell: ({ time }) => format(time) },
          {
            head: <Term of="speedup">Speedup</Term>,
            cell: ({ speedup, speedup_error: error }) => number(speedup) + (error > 0 ? ` ±${number(error, 1)}` : ""),
          },
          { head: <Term of="efficiency">Efficiency</Term>, cell: ({ efficiency }) => percent(efficiency) },
        ]}
      />
    </div>
  );
}

function Speedup({ study }: { study: Study }): VNode {
  const { size_formula: formula } = study.scalability;
  return (
    <>
      <Conclusion list={study.conclusion} />
      <Warnings list={study.warnings} />
      <div class="columns">
        <OverProcessors study={study} figure="speedup" />
        <OverProcessors study={study} figure="efficiency" />
        <section aria-label="Findings">
          <h2>What the curves say</h2>
          <Paragraphs list={study.findings} />
          {formula !== null && (
            <p>
              To keep an efficiency of {percent(study.efficiency)}, {study.size} must grow as <Formula text={formula} />
              .
            </p>
          )}
        </section>
        <Isoefficiency study={study} />
        <Points study={study} />
        <Sizes study={study} />
      </div>
    </>
  );
}

function LostCycles({ study }: { study: Study }): VNode {
  const known = study.points.filter(({ lost_cycles }) => lost_cycles !== null);
  const all = ascending(known.flatMap(({ size }) => size ?? []));
  const sizes = all.length < known.length ? all.reverse().map(String) : [];
  const points = known.filter(({ size }) => sizes.length === 0 || String(size) === chosenOf("size", sizes));
  const point = largestOf(points);
  const classes = point?.lost_cycles?.classes;
  const processes = point?.lost_cycles?.processes ?? [];
  const format = inUnit(study.unit);
  return (
    <>
      <div class="controls">
        <Choice label={study.size ?? ""} name="size" options={sizes} />
      </div>
      <StackedBars
        title="Lost cycles by class"
        note="A negative part is a gain over the sequential run."
        label="Overhead ratio: lost time over sequential time"
        bars={points.map((one) => ({
          name: nameOf(study, one),
          parts: losses.map((loss) => [loss, one.lost_cycles?.classes[loss].ratio ?? 0] as const),
        }))}
        colours={useColours}
        format={percent}
      />
      {point && <h2>At {nameOf(study, point)}</h2>}
      {classes && (
        <Table
          label="Classes"
          rows={losses.toSorted((a, b) => classes[b].time - classes[a].time)}
          columns={[
            { head: "Class", isText: true, cell: (loss) => <Term of={loss} /> },
            { head: "Lost time", cell: (loss) => format(classes[loss].time) },
            { head: <Term of="overhead_ratio">Ratio</Term>, cell: (loss) => percent(classes[loss].ratio) },
            {
              head: <Term of="model">Model</Term>,
              isText: true,
              cell: (loss) => study.loss_formulas[loss] && <Formula text={study.loss_formulas[loss]} />,
            },
            {
              head: "Main call paths",
              isText: true,
              cell: (loss) =>
                classes[loss].callpaths.slice(0, 3).map(({ callpath, time }) => (
                  <div title={callpath}>
                    {tailOf(callpath, 64)}, {format(time)}
                  </div>
                )),
            },
          ]}
        />
      )}
      {classes?.messages.latency && (
        <p>
          Waiting for messages:{" "}
          {messageParts.map((part) => `${part} ${format(classes.messages[part]?.time ?? 0)}`).join(", ")}.
        </p>
      )}
      <Paragraphs list={point?.remarks ?? []} />
      {processes.length > 1 && (
        <StackedBars
          title="Lost cycles by rank"
          label="Lost time over the rank's part of the sequential time"
          bars={processes.map(({ rank, classes: own }) => ({
            name: `rank ${rank}`,
            parts: losses.map((loss) => [loss, own[loss].ratio] as const),
          }))}
          colours={useColours}
          format={percent}
        />
      )}
    </>
  );
}

export function ScalingPage({ study }: { study: Study }): VNode {
  return (
    <Frame
      title={study.title}
      views={[
        { key: "speedup", label: "Speedup", show: () => <Speedup study={study} /> },
        study.points.some(({ lost_cycles }) => lost_cycles !== null) && {
          key: "lost",
          label: "Lost cycles",
          show: () => <LostCycles study={study} />,
        },
      ]}
    />
  );
}
