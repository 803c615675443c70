import type { VNode } from "preact";

import { Conclusion, Paragraphs, Warnings } from "../ui/frame";
import { Term } from "../ui/glossary";
import { PathLink } from "../ui/path_link";
import { Prose } from "../ui/prose";
import { Table } from "../ui/table";
import { type Comparison, type Difference, expectations } from "./answer";
import { figures, Trend } from "./difference";
import { Mark } from "./verdict";

const pathsListed = 8;

function Paths({
  comparison,
  title,
  callpaths,
}: {
  comparison: Comparison;
  title: string;
  callpaths: string[];
}): VNode | null {
  const rows = callpaths
    .slice(0, pathsListed)
    .flatMap((callpath) =>
      comparison.callpaths.filter((one) => one.callpath === callpath && one.expectation === "time"),
    );
  if (rows.length === 0) return null;
  const link = ({ callpath }: Difference): VNode => (
    <PathLink callpath={callpath} view="paths" choices={{ expect: null }} />
  );
  return (
    <>
      <h2>{title}</h2>
      <Table
        label={title}
        rows={rows}
        columns={[{ head: "Call path", isText: true, cell: link }, ...figures(comparison)]}
      />
    </>
  );
}

export function Summary({ comparison }: { comparison: Comparison }): VNode {
  const { total, words } = comparison;
  const totals = expectations.flatMap((expectation) => total[expectation] ?? []);
  // The total efficiency covers only the paths with FLOPs, so it is drawn with the time only if those are all.
  const coversAll =
    total.efficiency?.port != null && total.time?.port != null && total.efficiency.port > 0.99 * total.time.port;
  return (
    <>
      <Conclusion list={comparison.conclusion} />
      {total.time?.measured === false && <p>That is predicted by the models, not measured.</p>}
      <Warnings list={comparison.warnings} />
      <Table
        label="Totals"
        rows={totals}
        columns={[
          {
            head: "Metric",
            isText: true,
            cell: ({ expectation }) =>
              expectation === "efficiency" ? (
                <Term of="adjusted">Hardware-adjusted time of the code with FLOPs</Term>
              ) : (
                words[expectation].title
              ),
          },
          ...figures(comparison),
          comparison.parameters.length > 0 && {
            head: <Term of="asymptotic">At far larger sizes</Term>,
            isText: true,
            cell: (one) => <Mark comparison={comparison} one={one} of="asymptotic" />,
          },
        ]}
      />
      {expectations.map(
        (expectation) =>
          total[expectation] === null && (
            <p class="faint">
              {words[expectation].title}: not measured (<Prose text={comparison.not_measured[expectation] ?? ""} />
              ).
            </p>
          ),
      )}
      {coversAll && total.efficiency && <Paragraphs list={total.efficiency.remarks.slice(0, 1)} />}
      <div class="columns">
        {totals
          .filter((one) => one.charts.length > 0 && !(coversAll && one.expectation === "efficiency"))
          .map((one) => (
            <section aria-label={words[one.expectation].title}>
              <h2>{words[one.expectation].title}</h2>
              {one.expectation !== "time" && <Paragraphs list={one.remarks} />}
              <Trend
                comparison={comparison}
                one={one}
                adjusted={(coversAll && one.expectation === "time" && total.efficiency) || undefined}
              />
            </section>
          ))}
        <div>
          <Paths comparison={comparison} title="The best call paths" callpaths={comparison.best} />
          <Paths comparison={comparison} title="The worst call paths" callpaths={comparison.worst} />
        </div>
      </div>
    </>
  );
}
