// The overview's lists of where time and energy go.

import type { VNode } from "preact";

import { count, duration, percent, plural, spaced, withoutTemplates } from "../ui/format";
import { Explained, meaningOf, Term } from "../ui/glossary";
import { sum } from "../ui/lists";
import { choose, chosen } from "../ui/state";
import { Table } from "../ui/table";
import type { Cause, CostKey, Ranking, Run } from "./answer";
import { TreeLink } from "./call_path";
import { type Calls, root } from "./calls";
import { CauseTree } from "./cause_tree";
import { showOnTimeline } from "./links";
import { Heading } from "./sentences";

function CauseTable(props: { calls: Calls; label: string; ranking: Ranking; cost: CostKey }): VNode {
  const { calls, label, ranking, cost } = props;
  const format = calls.format(cost);
  const { total, causes, others } = ranking;
  const rest = { amount: total - sum(causes.map(({ amount }) => amount)), error: 0, node: null };
  return (
    <div class="ranking">
      <Table
        label={label}
        rows={others > 0 ? [...causes, rest] : causes}
        columns={[
          { head: "Share", cell: ({ amount }) => percent(amount / total) },
          {
            head: format === duration ? "Time" : calls.costLabel(cost),
            cell: ({ amount, error }) => `${format(amount)}${error > 0 ? ` ± ${format(error)}` : ""}`,
          },
          {
            head: "Code, over all its callers in the whole run",
            isText: true,
            cell: (cause: Cause | typeof rest) =>
              cause.node === null ? (
                <span class="faint">{plural(others, "other")}</span>
              ) : (
                <>
                  <TreeLink calls={calls} node={cause.node} />
                  <span title={`${cause.remark} ${cause.place}`}>
                    {withoutTemplates(cause.remark)} <span class="faint">{withoutTemplates(cause.place)}</span>
                  </span>
                </>
              ),
          },
        ]}
      />
    </div>
  );
}

export function Causes(props: { run: Run; calls: Calls; of: CostKey; title: string }): VNode | null {
  const { run, calls, of: key, title } = props;
  const ranking = run.causes[key];
  if (!ranking || ranking.total === 0) return null;
  const format = calls.format(key);
  const isOpen = chosen("by_caller") === key;
  return (
    <section aria-label={title}>
      <h2>
        <Explained meaning={meaningOf(key)}>{title}</Explained> <span class="faint">{format(ranking.total)}</span>
      </h2>
      <CauseTable calls={calls} label={title} ranking={ranking} cost={key} />
      <p>
        <button
          class="link"
          aria-expanded={isOpen}
          onClick={() => choose({ by_caller: isOpen ? null : key, within: null })}
        >
          <span class="twist" />
          All of them, by caller
        </button>
      </p>
      {isOpen && (
        <CauseTree
          calls={calls}
          blames={calls.nodes
            .map((node) => ({ node, amount: calls.own(key, node) }))
            .filter(({ amount }) => amount > 0)}
          whole={calls.total(key, root)}
          format={format}
          name="within"
        />
      )}
    </section>
  );
}

export function HotSpots({ run, calls }: { run: Run; calls: Calls }): VNode | null {
  if (!run.hot_spots || run.hot_spots.total === 0) return null;
  return (
    <>
      <Heading of={run.sections.hot_spots} />
      <CauseTable calls={calls} label="Hot spots" ranking={run.hot_spots} cost="host" />
    </>
  );
}

export function Patterns({ run }: { run: Run }): VNode | null {
  const found = run.patterns.filter((pattern) => pattern.count > 0);
  if (found.length === 0) return null;
  return (
    <>
      <h2>Patterns</h2>
      <Table
        label="Patterns"
        rows={found}
        columns={[
          {
            head: "Pattern, and where it costs most",
            isText: true,
            cell: ({ name, place }) => (
              <>
                <Explained meaning={meaningOf(name)}>{spaced(name)}</Explained>{" "}
                <span class="faint" title={place}>
                  {withoutTemplates(place ?? "")}
                </span>
              </>
            ),
          },
          { head: "Instances", cell: (pattern) => count(pattern.count) },
          { head: "Time", cell: ({ time_ns }) => duration(time_ns) },
          { head: <Term of="saving">Saving</Term>, cell: ({ saving_ns }) => saving_ns !== null && duration(saving_ns) },
          {
            head: "",
            cell: ({ name }) =>
              name !== "compute_idle_device" && (
                <button class="link whole" onClick={() => showOnTimeline({ pattern: name })}>
                  Show
                </button>
              ),
          },
        ]}
      />
      <p class="faint">
        Patterns overlap, so their times do not add up. Times are of the whole run, and savings of its steady state.
      </p>
    </>
  );
}
