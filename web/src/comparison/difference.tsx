// How one call path or a total is shown.

import type { VNode } from "preact";

import { withInterval } from "../ui/estimate";
import { inUnit, signed } from "../ui/format";
import { Formula } from "../ui/formula";
import { Term } from "../ui/glossary";
import type { Column } from "../ui/table";
import type { Comparison, Difference, Expectation } from "./answer";
import { DifferenceChart } from "./chart";
import { Mark } from "./verdict";

export function formatOf(comparison: Comparison, expectation: Expectation): (value: number | null) => string {
  return (value) => (value === null ? "" : inUnit(comparison.units[expectation])(value));
}

export function figures(comparison: Comparison): Column<Difference>[] {
  return [
    { head: "Base", cell: (one) => formatOf(comparison, one.expectation)(one.base) },
    { head: "Port", cell: (one) => formatOf(comparison, one.expectation)(one.port) },
    {
      head: <Term of="difference">Difference</Term>,
      cell: ({ expectation, difference, low, high }) =>
        difference !== null &&
        withInterval([difference, low ?? difference, high ?? difference], signed(formatOf(comparison, expectation))),
    },
    {
      head: <Term of="verdict">Verdict</Term>,
      isText: true,
      cell: (one) => <Mark comparison={comparison} one={one} of="verdict" />,
    },
  ];
}

/** The models and their plots. `adjusted` is the efficiency of the same code. */
export function Trend(props: { comparison: Comparison; one: Difference; adjusted: Difference | undefined }): VNode {
  const { comparison, one, adjusted } = props;
  const unit = comparison.units[one.expectation];
  const formulas = [
    [one.expectation === "efficiency" ? "Adjusted" : "Base", one.base_formula],
    ["Port", one.port_formula],
    ["Difference", one.formula],
  ] as const;
  const isSum =
    one === comparison.total[one.expectation] &&
    comparison.adds_up &&
    comparison.callpaths.filter(({ expectation }) => expectation === one.expectation).length > 1;
  return (
    <>
      {one.charts.map((chart) => (
        <DifferenceChart key={chart.parameter} comparison={comparison} one={one} adjusted={adjusted} chart={chart} />
      ))}
      {one.charts.length > 0 && (
        <p class="faint">
          Beyond the measured sizes, a curve is a prediction that{" "}
          {isSum ? "adds up the call paths' predictions" : "weighs all likely formulas"}, so it need not follow its
          formula below.
        </p>
      )}
      {one.charts.length > 0 &&
        formulas.map(([name, formula]) => (
          <p>
            <span class="faint">{name}:</span> <Formula text={formula} />{" "}
            <span class="faint">
              {unit !== "" && `in ${unit} `}
              {one.segmented && "at the largest sizes"}
            </span>
          </p>
        ))}
    </>
  );
}
