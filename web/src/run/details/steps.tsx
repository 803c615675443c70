import type { VNode } from "preact";

import { count, duration } from "../../ui/format";
import { Term } from "../../ui/glossary";
import { LongTable } from "../../ui/long_table";
import type { Run } from "../answer";
import { showStep } from "../links";
import { type Step, stepParts } from "./answer";
import { markOf, StepStrip, stepWord } from "./step_strip";

export function Steps({ run }: { run: Run }): VNode {
  const { steps, step_count: total } = run;
  return (
    <>
      <StepStrip run={run} height={260} />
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
          {
            head: stepWord(run),
            cell: (step) => (
              <button class="link" title="Show it on the timeline." onClick={() => showStep(run, step)}>
                {count(step.step)}
              </button>
            ),
          },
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
