import * as Plot from "@observablehq/plot";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";

import { Timeline } from "../timeline/timeline";
import { axis, levelAxis } from "../ui/axes";
import { colourOf } from "../ui/colours";
import { Choice } from "../ui/controls";
import { Chart } from "../ui/figure";
import { count, duration, percent, plural } from "../ui/format";
import { meaningOf, Term } from "../ui/glossary";
import { at } from "../ui/lists";
import { Prose } from "../ui/prose";
import { choose, chosen, chosenNumber, chosenOf, go } from "../ui/state";
import { Table } from "../ui/table";
import type { Finding, NodeId, Place, Run } from "./answer";
import { TreeLink } from "./call_path";
import { CallTree } from "./call_tree";
import type { Calls } from "./calls";
import { Evidence } from "./evidence";
import { titleOf } from "./finding_links";
import { ofOneFinding, showFinding, showOnTimeline } from "./links";

const findingsAtOnce = 6;

export function FindingList({ run, calls }: { run: Run; calls: Calls }): VNode {
  if (run.findings.length === 0) return <p>No single change would save more than 0.5%.</p>;
  const shown = chosen("listed") === "all" ? run.findings : run.findings.slice(0, findingsAtOnce);
  return (
    <>
      <ol class="findings" aria-label="Findings">
        {shown.map((finding, index) => (
          <li>
            <button onClick={() => showFinding(index + 1)}>
              <span class="saving" title={meaningOf("saving")}>
                <b>{percent(finding.saving_ns / run.undisturbed_ns)}</b>
                {duration(finding.saving_ns)}
              </span>
              <b title={finding.family || calls.name(finding.node)}>
                {index + 1}. {titleOf(calls, finding)}
              </b>
              <span>
                <Prose text={finding.advice + (index === 0 ? finding.next : "")} />
              </span>
              <span class="faint">
                {finding.places.length > 1 && `at ${count(finding.places.length)} places, above all `}
                {at(finding.places, 0).place}
              </span>
            </button>
          </li>
        ))}
      </ol>
      {shown.length < run.findings.length && (
        <button onClick={() => choose({ listed: "all" })}>
          Show {plural(run.findings.length - shown.length, "smaller finding")}
        </button>
      )}
    </>
  );
}

/** Null if none of the findings has a curve. */
export function SpeedupCurves({ run, calls, findings }: { run: Run; calls: Calls; findings: Finding[] }): VNode | null {
  const curves = findings
    .filter((finding) => finding.curve.length > 0)
    .map((finding) => {
      const index = run.findings.indexOf(finding);
      const name = `${index + 1}. ${titleOf(calls, finding)}`;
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

function Source({ source, loop }: { source: NonNullable<Place["source"]>; loop: Finding["loop"] }): VNode {
  if (source.lines.length === 0)
    return <p class="faint">This page does not quote that file. Give its folder with --sources to see its lines.</p>;
  return (
    <pre class="source" aria-label="Source lines">
      {source.lines.map(([line, text]) => {
        const content = [<span class="faint">{line}</span>, text];
        const isInLoop = loop !== null && line >= loop[0] && line <= loop[1];
        return line === source.line ? <mark>{content}</mark> : <span class={isInLoop ? "loop" : ""}>{content}</span>;
      })}
    </pre>
  );
}

function Places({ calls, finding }: { calls: Calls; finding: Finding }): VNode {
  const { places } = finding;
  const place = places[chosenNumber("place") ?? 0] ?? at(places, 0);
  const { source } = place;
  return (
    <>
      {places.length > 1 && (
        <div class="places">
          <Table
            label="Places of the finding"
            rows={places}
            columns={[
              { head: "Saving there alone", cell: ({ saving_ns }) => saving_ns !== null && duration(saving_ns) },
              {
                head: "Place",
                isText: true,
                cell: (own) => (
                  <button
                    class="link"
                    aria-pressed={own === place}
                    onClick={() => choose({ place: places.indexOf(own) })}
                  >
                    {calls.label(own.node)} {own.place}
                  </button>
                ),
              },
            ]}
          />
        </div>
      )}
      <p>
        <TreeLink calls={calls} node={place.node} />{" "}
        <span class="faint" title={source?.file}>
          {place.place}
        </span>
      </p>
      {source && source.line > 0 ? (
        <Source source={source} loop={place === places[0] ? finding.loop : null} />
      ) : (
        <p class="faint">The input does not say on which line that is.</p>
      )}
    </>
  );
}

/** With its main node first. */
function useMarked(calls: Calls, finding: Finding | undefined): NodeId[] | undefined {
  return useMemo(() => finding && [finding.node, ...calls.outermost(finding.nodes)], [finding]);
}

/** It marks the finding that the URL names, if any. */
export function TimelineView({ run, calls }: { run: Run; calls: Calls }): VNode {
  const number = chosenNumber("mark") ?? 0;
  const finding = run.findings[number - 1];
  const marked = useMarked(calls, finding);
  return (
    <>
      {finding && (
        <p class="path">
          <button class="link" onClick={() => showFinding(number)}>
            ← Back to finding {number}, {titleOf(calls, finding)}
          </button>
          <button class="link" onClick={() => choose({ mark: null })}>
            Stop marking it
          </button>
        </p>
      )}
      <Timeline run={run} calls={calls} marked={marked} />
    </>
  );
}

export function FindingView({ run, calls }: { run: Run; calls: Calls }): VNode {
  const numbers = run.findings.map((_, index) => String(index + 1));
  const findingOf = (number: string): Finding => at(run.findings, Number(number) - 1);
  const number = chosenOf("finding", numbers);
  const finding = findingOf(number);
  const marked = useMarked(calls, finding);
  return (
    <div class="short">
      <div class="controls">
        <button class="link" onClick={() => go({ view: null })}>
          ← Back to the verdict
        </button>
        <Choice
          label="Finding"
          name="finding"
          options={numbers}
          describe={(one) => `${one}. ${titleOf(calls, findingOf(one))}`}
          resets={ofOneFinding}
        />
      </div>
      <p class="headline" title={finding.family || calls.name(finding.node)}>
        {titleOf(calls, finding)}
      </p>
      <p>
        The <Term of="saving" /> is up to <b>{duration(finding.saving_ns)}</b>, or{" "}
        {percent(finding.saving_ns / run.undisturbed_ns)} of the <Term of="steady_state" />.{" "}
        <Prose text={finding.advice + finding.next} />
      </p>
      <div class="columns">
        <div>
          <Evidence run={run} calls={calls} finding={finding} />
          <h2>In the source</h2>
          <Places calls={calls} finding={finding} />
        </div>
        <SpeedupCurves run={run} calls={calls} findings={[finding]} />
      </div>
      <div class="path">
        <h2>On the timeline</h2>
        <button
          class="link"
          onClick={() => showOnTimeline({ mark: number, time: chosen("time"), pick: chosen("pick") })}
        >
          Open it at full size
        </button>
      </div>
      <Timeline key={number} run={run} calls={calls} marked={marked} />
      <h2>In the call tree</h2>
      <CallTree run={run} calls={calls} marked={marked} />
    </div>
  );
}
