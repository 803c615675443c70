import type { VNode } from "preact";

import { count, duration, ifKnown, inUnit, percent } from "../../ui/format";
import { Term } from "../../ui/glossary";
import { LongTable } from "../../ui/long_table";
import type { Run } from "../answer";
import type { Calls } from "../calls";
import { Heading, Notes } from "../sentences";

export function Collectives({ run: { collectives, sections }, calls }: { run: Run; calls: Calls }): VNode {
  return (
    <>
      <Heading of={sections.collectives} />
      <Notes of={sections.collectives} />
      <LongTable
        label="Collectives"
        name="collectives"
        rows={collectives}
        columns={[
          { head: "Collective", isText: true, cell: ({ name }) => <span title={name}>{calls.labelOf(name)}</span> },
          { head: "Group", isText: true, cell: (row) => row.group_name },
          { head: "Ranks", cell: (row) => ifKnown(row.group_size, count) },
          { head: "Size", cell: (row) => ifKnown(row.bytes, inUnit("B")) },
          { head: "Calls", cell: (row) => count(row.count) },
          { head: "Time per rank", cell: (row) => duration(row.time_ns) },
          { head: "Wait", cell: (row) => ifKnown(row.wait_ns, duration) },
          { head: "Transfer", cell: (row) => ifKnown(row.transfer_ns, duration) },
          {
            head: <Term of="exposed">Exposed</Term>,
            cell: (row) => row.time_ns > 0 && ifKnown(row.exposed_ns, (exposed) => percent(exposed / row.time_ns)),
          },
          { head: "Algorithm bandwidth", cell: (row) => ifKnown(row.algorithm_bandwidth, inUnit("B/s")) },
          {
            head: <Term of="bus_bandwidth">Bus bandwidth</Term>,
            cell: (row) => ifKnown(row.bus_bandwidth, inUnit("B/s")),
          },
          { head: "Last rank", cell: (row) => row.last_rank },
        ]}
      />
    </>
  );
}
