import type { VNode } from "preact";
import { useMemo } from "preact/hooks";

import { waitingIn } from "../timeline/causes";
import { useTracks } from "../timeline/timeline";
import { count, duration, percent } from "../ui/format";
import type { Finding, Run } from "./answer";
import type { Calls } from "./calls";
import { CostTable } from "./costs";

interface Props {
  run: Run;
  calls: Calls;
  finding: Finding;
}

/** Why code that waits has little of these costs. */
const reasons = {
  critical: "that path runs through the work that this code waits for",
  device_idle: "idle time is blamed on the code that runs while the device has no work",
};

/** Nothing unless the code mostly waits. Then its costs alone would seem to refute the finding. */
function Waiting({ run, calls, finding }: Props): VNode | null {
  const tracks = useTracks(run);
  const nodes = calls.outermost(finding.nodes);
  // A function's bar covers its callees, whose waits are not of its own code.
  const sums = useMemo(
    () => (typeof tracks === "string" || finding.own_code ? null : waitingIn(tracks, nodes)),
    [tracks, finding],
  );
  if (!sums || sums.waiting <= sums.time / 2) return null;
  const isWhole = run.timeline.kept.length === 0 && run.timeline.ranks_left_out === 0;
  const isSmall = (cost: number): boolean => cost > 0 && cost < sums.waiting / 2;
  return (
    <p role="note" aria-label="Waiting">
      {isWhole ? "In the whole run" : "In the part of the run that the timeline keeps"},{" "}
      <b>this code waits for {duration(sums.waiting)}</b>, which is {percent(sums.waiting / sums.time)} of its time.
      {Object.entries(reasons).map(
        ([key, reason]) =>
          isSmall(calls.sum(key, nodes, true)) && ` "${calls.costLabel(key)}" is small below because ${reason}.`,
      )}
    </p>
  );
}

export function Evidence(props: Props): VNode {
  const { calls, finding } = props;
  const nodes = calls.outermost(finding.nodes);
  const scopes = [
    { name: "Own", nodes, withCallees: false },
    { name: "With callees", nodes, withCallees: true },
  ];
  return (
    <>
      <h2>Evidence</h2>
      <Waiting {...props} />
      <CostTable calls={calls} label="Evidence" scopes={scopes} />
      <p class="faint">
        The table has every cost of this code{nodes.length > 1 && `, summed over its ${count(nodes.length)} call paths`}
        {finding.loop && ", also outside the loop"}. Each percentage is of the run's total of that cost.
      </p>
    </>
  );
}
