import type { VNode } from "preact";

import { blue, green, grey, purple, sky } from "../../ui/colours";
import { count, duration } from "../../ui/format";
import { Term } from "../../ui/glossary";
import { LongTable } from "../../ui/long_table";
import { StackedBars } from "../../ui/stacked_bars";
import { type Step, stepParts } from "./answer";

const colours = { host: green, kernels: blue, transfers: sky, communication: purple, delays: grey };
const mostBars = 200;

function markOf(step: Step): string {
  if (step.warm_up) return "warm-up";
  return step.stall ? "stall" : "";
}

export function Steps({ steps, total }: { steps: Step[]; total: number }): VNode {
  return (
    <>
      <StackedBars
        title="What each step's critical path goes through"
        note={steps.length > mostBars && `The first ${mostBars} steps, and the stalls.`}
        label="Time"
        bars={steps
          .filter((step) => step.step <= mostBars || step.stall)
          .map((step) => ({
            name: `${markOf(step)} ${step.step}`.trim(),
            parts: stepParts.map((part) => [part, step[`${part}_ns`]] as const),
          }))}
        colours={colours}
        format={duration}
      />
      {steps.length < total && (
        <p class="warning">
          This run has {count(total)} steps. The table has {count(steps.length)} of them: the first ones, and all
          stalls. The report's JSON has them all.
        </p>
      )}
      <LongTable
        label="Steps"
        name="steps"
        rows={steps}
        columns={[
          { head: "Step", cell: ({ step }) => count(step) },
          { head: "Time", cell: ({ time_ns }) => duration(time_ns) },
          ...stepParts.map((part) => ({
            head: part.charAt(0).toUpperCase() + part.slice(1),
            cell: (step: Step) => step[`${part}_ns`] > 0 && duration(step[`${part}_ns`]),
          })),
          { head: <Term of="step_bound">Bound</Term>, isText: true, cell: ({ bound }) => bound },
          { head: "Remark", isText: true, cell: markOf },
        ]}
      />
    </>
  );
}
