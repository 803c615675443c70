import * as Plot from "@observablehq/plot";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";

import { Timeline } from "../timeline/timeline";
import { axis, levelAxis } from "../ui/axes";
import { colourOf } from "../ui/colours";
import { Choice } from "../ui/controls";
import { Chart } from "../ui/figure";
import { bare, duration, percent, shortened, spaced } from "../ui/format";
import { meaningOf, Term } from "../ui/glossary";
import { at } from "../ui/lists";
import { chosenOf, cleared, go } from "../ui/state";
import { Table } from "../ui/table";
import type { Finding, Run } from "./answer";
import { Callers } from "./call_path";
import { CallTree } from "./call_tree";
import type { Calls } from "./calls";

/** What belongs to the finding that was shown before. */
export const ofOneFinding = ["time", "pick", "node", "line", "order", "search", "show", "pattern"];

function titleOf(finding: Finding): string {
  const kind = finding.kind === "host_code" ? "" : `${spaced(finding.kind)}: `;
  return `${kind}${shortened(bare(finding.name), 100)}${finding.own_code ? " (own code)" : ""}${finding.one_off ? " (one-off)" : ""}`;
}

export function FindingList({ run, calls }: { run: Run; calls: Calls }): VNode {
  return (
    <ol class="findings" aria-label="Findings">
      {run.findings.map((finding, index) => (
        <li>
          <button onClick={() => go({ ...cleared(ofOneFinding), view: "findings", finding: index + 1 })}>
            <span class="saving" title={meaningOf("saving")}>
              <b>{percent(finding.saving_ns / run.undisturbed_ns)}</b>
              {duration(finding.saving_ns)}
            </span>
            <b title={finding.name}>
              {index + 1}. {titleOf(finding)}
            </b>
            <span>{finding.advice}</span>
            <Callers calls={calls} node={finding.node} />
          </button>
        </li>
      ))}
    </ol>
  );
}

/** Null if none of the findings has a curve. */
export function SpeedupCurves({ run, findings }: { run: Run; findings: Finding[] }): VNode | null {
  const curves = findings
    .filter((finding) => finding.curve.length > 0)
    .map((finding) => {
      const index = run.findings.indexOf(finding);
      const name = `${index + 1}. ${titleOf(finding)}`;
      const points = [[1, run.undisturbed_ns] as const, ...finding.curve].map(([x, y]) => ({
        x,
        y,
        name,
        colour: colourOf(index),
      }));
      return { ...at(points, 0), points, limit: run.undisturbed_ns - finding.saving_ns };
    });
  if (curves.length === 0) return null;
  const points = curves.flatMap((curve) => curve.points);
  const speedups = at(curves, 0).points.map(({ x }) => x);
  const title = ({ name, x, y }: (typeof points)[number]): string => `${name}\n${x} times as fast: ${duration(y)}`;
  return (
    <Chart
      title="Run time if a finding were made faster"
      note="Each point is a replay of the steady state. A dashed line is the limit, with the cost gone."
      legend={curves.map(({ name, colour }) => [name, colour, "line"])}
      plot={{
        height: 240,
        x: levelAxis("Speedup of the finding's code", speedups, [1], (x) => `${x}×`),
        y: axis("Predicted time", [0, ...points.map(({ y }) => y)], duration),
        color: { type: "identity" },
        marks: [
          Plot.ruleY(curves, { y: "limit", stroke: "colour", strokeDasharray: "3 4" }),
          Plot.line(points, { x: "x", y: "y", z: "name", stroke: "colour" }),
          Plot.dot(points, { x: "x", y: "y", fill: "colour", title, tip: true }),
        ],
      }}
    />
  );
}

function lineOf(source: { file: string; line: number } | null): string {
  return source ? `${source.file}${source.line > 0 ? `:${source.line}` : ""}` : "";
}

function Source({ source }: { source: NonNullable<Finding["source"]> }): VNode {
  if (source.lines.length === 0)
    return <p class="faint">This page does not quote that file. Give its folder with --sources to see its lines.</p>;
  return (
    <pre class="source" aria-label="Source lines">
      {source.lines.map(([line, text]) => {
        const content = [<span class="faint">{line}</span>, text];
        return line === source.line ? <mark>{content}</mark> : <span>{content}</span>;
      })}
    </pre>
  );
}

export function FindingView({ run, calls }: { run: Run; calls: Calls }): VNode {
  const numbers = run.findings.map((_, index) => String(index + 1));
  const findingOf = (number: string): Finding => at(run.findings, Number(number) - 1);
  const number = chosenOf("finding", numbers);
  const finding = findingOf(number);
  const { source } = finding;
  const marked = useMemo(() => [finding.node, ...calls.outermost(finding.nodes)], [finding]);
  return (
    <div class="short">
      <div class="columns">
        <div>
          <div class="controls">
            <Choice
              label="Finding"
              name="finding"
              options={numbers}
              describe={(one) => `${one}. ${titleOf(findingOf(one))}`}
              resets={ofOneFinding}
            />
          </div>
          <p class="headline" title={finding.name}>
            {titleOf(finding)}
          </p>
          <p>
            The <Term of="saving" /> is up to <b>{duration(finding.saving_ns)}</b>, or{" "}
            {percent(finding.saving_ns / run.undisturbed_ns)} of the <Term of="steady_state" />. {finding.advice}{" "}
            {`The next bottleneck is ${finding.next.bound === "host" ? "host work" : finding.next.bound}.`}
          </p>
          {finding.places.length > 0 ? (
            <Table
              label="Places of the finding"
              rows={finding.places}
              columns={[
                { head: "Saving there alone", cell: ({ saving_ns }) => saving_ns !== null && duration(saving_ns) },
                { head: "Code", isText: true, cell: ({ path }) => path.slice(-2).map(bare).join(" › ") },
                { head: "Line", isText: true, cell: (place) => lineOf(place.source) },
              ]}
            />
          ) : (
            <p>
              <Callers calls={calls} node={finding.node} place={lineOf(source)} />
            </p>
          )}
          {source && source.line > 0 && <Source source={source} />}
        </div>
        <SpeedupCurves run={run} findings={[finding]} />
      </div>
      <h2>On the timeline</h2>
      <Timeline key={number} outline={run.timeline} calls={calls} marked={marked} />
      <h2>In the call tree</h2>
      <CallTree calls={calls} marked={marked} />
    </div>
  );
}
