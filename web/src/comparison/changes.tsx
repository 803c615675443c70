import type { VNode } from "preact";

import { bare, duration, shortened, signed } from "../ui/format";
import { Conclusion, Warnings } from "../ui/frame";
import { Term } from "../ui/glossary";
import { LongTable } from "../ui/long_table";
import { go } from "../ui/state";
import type { Change, Comparison } from "./answer";
import { isNoise, Waterfall } from "./waterfall";

const difference = signed(duration);

function ChangeTable({ label, name, rows }: { label: string; name: string; rows: Change[] }): VNode {
  return (
    <>
      <h2>{label}</h2>
      <LongTable
        label={label}
        name={name}
        rows={rows}
        columns={[
          { head: "Name", isText: true, cell: (row) => <span title={row.name}>{shortened(bare(row.name), 60)}</span> },
          {
            head: "Kind",
            isText: true,
            cell: (row) => row.kind + (row.appeared ? ", new" : row.vanished ? ", gone" : ""),
          },
          { head: "Base", cell: (row) => duration(row.base_ns) },
          { head: "Port", cell: (row) => duration(row.port_ns) },
          { head: <Term of="difference">Difference</Term>, cell: (row) => difference(row.difference_ns) },
          {
            head: <Term of="interval">Interval</Term>,
            cell: (row) => row.error_ns !== null && `${isNoise(row) ? "noise, " : ""}±${duration(row.error_ns)}`,
          },
          {
            head: "Above all in",
            isText: true,
            cell: ({ parts }) =>
              parts
                .slice(0, 2)
                .map((part) => (
                  <div title={part.name}>{`${shortened(bare(part.name), 44)} ${difference(part.difference_ns)}`}</div>
                )),
          },
        ]}
      />
    </>
  );
}

/** A change's name may be that of a group of frames, but its parts are frames. */
function showInFlameGraph(cost: string, { name, parts }: Change): void {
  go({ view: "flame", cost, search: parts[0]?.name ?? name, focus: null, width: null });
}

export function ChangesView({ comparison }: { comparison: Comparison }): VNode | null {
  const { changes, device_changes: tasks, per_step } = comparison;
  if (changes === null || tasks === null) return null;
  const whole = per_step ? "a step" : "the run";
  return (
    <>
      <Conclusion list={comparison.conclusion} />
      <Warnings list={comparison.warnings} />
      <div class="columns">
        <Waterfall
          title={`The critical path of ${whole}`}
          changes={changes}
          onPick={(change) => showInFlameGraph("critical", change)}
        />
        {tasks.length > 0 && (
          <Waterfall
            title={`The device time of ${whole}`}
            changes={tasks}
            onPick={(change) => showInFlameGraph("device", change)}
          />
        )}
      </div>
      <ChangeTable label="What explains the difference" name="changes" rows={changes} />
      {tasks.length > 0 && (
        <ChangeTable label="Device time, including tasks that nothing waits for" name="tasks" rows={tasks} />
      )}
    </>
  );
}
