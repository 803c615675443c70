import type { VNode } from "preact";
import { useMemo } from "preact/hooks";

import { Choice, Search } from "../ui/controls";
import { plural, point, signed } from "../ui/format";
import { Paragraphs } from "../ui/frame";
import { branchesOf, chosenSubtree, framesOf, pathTree, type Subtree, withCallees } from "../ui/path_tree";
import { choose, chosenOf } from "../ui/state";
import { Table } from "../ui/table";
import { type TreeColumn, TreeTable } from "../ui/tree_table";
import { type Comparison, type Difference, type Expectation, expectations } from "./answer";
import { figures, formatOf, Trend } from "./difference";
import { Mark } from "./verdict";

function sumOf(key: "base" | "port" | "difference"): (tree: Subtree<Difference>) => number {
  return withCallees((one) => one[key] ?? 0);
}

function columnsOf(comparison: Comparison, expectation: Expectation): TreeColumn<Subtree<Difference>>[] {
  const format = formatOf(comparison, expectation);
  const figure = (key: "base" | "port" | "difference", label: string): TreeColumn<Subtree<Difference>> => ({
    key,
    label,
    term: key === "difference" ? key : key === "base" && expectation === "efficiency" ? "adjusted" : undefined,
    size: withCallees((one) => Math.abs(one[key] ?? 0)),
    cell: ({ own }) => own?.[key] != null && (key === "difference" ? signed(format) : format)(own[key]),
  });
  const mark = (key: "verdict" | "asymptotic", label: string): TreeColumn<Subtree<Difference>> => ({
    key,
    label,
    term: key,
    isText: true,
    cell: ({ own }) => own && <Mark comparison={comparison} one={own} of={key} />,
  });
  return [
    figure("base", expectation === "efficiency" ? "Adjusted" : "Base"),
    figure("port", "Port"),
    figure("difference", "Difference"),
    mark("verdict", "Verdict"),
    ...(comparison.parameters.length > 0 ? [mark("asymptotic", "Far larger")] : []),
  ];
}

function OnePath(props: { comparison: Comparison; expectation: Expectation; tree: Subtree<Difference> }): VNode {
  const { comparison, expectation, tree } = props;
  const { own, callpath, callees, all } = tree;
  const format = formatOf(comparison, expectation);
  const unknown = all.filter(({ difference }) => difference === null).length;
  const adjusted =
    expectation === "time"
      ? comparison.callpaths.find((other) => other.callpath === callpath && other.expectation === "efficiency")
      : undefined;
  return (
    <section aria-label="Call path">
      <h3>{framesOf(callpath).join(" › ")}</h3>
      {callees.length > 0 && comparison.adds_up && (
        <p>
          With its callees, the port has <b>{format(sumOf("port")(tree))}</b> against {format(sumOf("base")(tree))}:{" "}
          {signed(format)(sumOf("difference")(tree))}.
          {unknown > 0 && ` That leaves out ${plural(unknown, "call path")} without a prediction.`}
        </p>
      )}
      {!own && !comparison.adds_up && <p>The series below it do not add up. Choose one of them.</p>}
      {own && (
        <>
          {callees.length > 0 && comparison.adds_up && <p>Without them:</p>}
          <Table label="At the point" rows={[own]} columns={figures(comparison)} />
          <Paragraphs list={[...own.remarks, ...(adjusted?.remarks.slice(0, 1) ?? [])]} />
          <Trend comparison={comparison} one={own} adjusted={adjusted} />
        </>
      )}
    </section>
  );
}

export function PathsView({ comparison }: { comparison: Comparison }): VNode {
  const measured = expectations.filter((one) => comparison.total[one] !== null);
  const expectation = chosenOf("expect", measured);
  const root = useMemo(
    () => pathTree(comparison.callpaths.filter((one) => one.expectation === expectation)),
    [comparison, expectation],
  );
  const selected = chosenSubtree(root, (one) => Math.abs(one.difference ?? 0));
  const hasPlots = comparison.parameters.length > 0;
  return (
    <>
      <div class="controls">
        <Choice label="Metric" name="expect" options={measured} describe={(key) => comparison.words[key].title} />
        <Search />
        <span class="faint">
          {comparison.words[expectation].title}: each path's own values{hasPlots && `, at ${point(comparison.at)}`}
        </span>
      </div>
      <div class={hasPlots ? "columns" : ""}>
        <div class={hasPlots ? "stays" : ""}>
          <TreeTable
            label="Call paths"
            roots={branchesOf(root, selected?.callpath)}
            columns={columnsOf(comparison, expectation)}
            order="difference"
            selected={selected?.callpath ?? null}
            onSelect={({ key }) => choose({ path: key })}
          />
        </div>
        {selected && <OnePath comparison={comparison} expectation={expectation} tree={selected} />}
      </div>
    </>
  );
}
