// What is shown of the selected call path.

import type { VNode } from "preact";

import { Choice } from "../ui/controls";
import { withInterval } from "../ui/estimate";
import { inUnit, percent, plural, point } from "../ui/format";
import { Formula } from "../ui/formula";
import { Paragraphs } from "../ui/frame";
import { Term } from "../ui/glossary";
import { at } from "../ui/lists";
import { LongTable } from "../ui/long_table";
import { PathLink } from "../ui/path_link";
import { framesOf, type Subtree, withCallees } from "../ui/path_tree";
import { Prose } from "../ui/prose";
import { chosenOf } from "../ui/state";
import type { Model, Models } from "./answer";
import { Curves, HeatMap } from "./charts";
import { estimateAt, freeParameters, obstacleAt, type Place, pointAt } from "./grid";

interface Props {
  models: Models;
  place: Place;
}

/** The sum of the predictions that there are. */
export function costWithCallees({ models, place }: Props): (tree: Subtree<Model>) => number {
  return withCallees((model) => (model.adds_up ? (estimateAt(models, model, place)?.[0] ?? 0) : 0));
}

/** How many that sum lacks. */
export function unpredicted({ models, place }: Props): (tree: Subtree<Model>) => number {
  return withCallees((model) => Number(model.adds_up && estimateAt(models, model, place) === null));
}

/** Whether a sum over it means anything. */
export function hasSum({ all }: Subtree<Model>): boolean {
  return all.some((model) => model.adds_up);
}

function Callees({ tree, ...props }: Props & { tree: Subtree<Model> }): VNode {
  const format = inUnit(props.models.units[at(tree.all, 0).metric]);
  const [cost, lacking] = [costWithCallees(props), unpredicted(props)];
  return (
    <>
      <p class={tree.own ? "" : "headline"}>
        With its callees, it costs {lacking(tree) > 0 && "at least "}
        <b>{format(cost(tree))}</b> at {point(pointAt(props.models, props.place))}.
        {lacking(tree) > 0 && ` That leaves out ${plural(lacking(tree), "call path")} without a prediction.`}
      </p>
      {!tree.own && (
        <LongTable
          label="Callees"
          name="callees"
          rows={tree.callees.filter(hasSum).sort((a, b) => cost(b) - cost(a))}
          columns={[
            { head: "Callee", isText: true, cell: ({ callpath }) => <PathLink callpath={callpath} view="models" /> },
            { head: "With its callees", cell: (callee) => (lacking(callee) > 0 ? "≥ " : "") + format(cost(callee)) },
          ]}
        />
      )}
    </>
  );
}

function OneModel({ models, model, place }: Props & { model: Model }): VNode {
  const { parameters } = models;
  const unit = models.units[model.metric];
  const estimate = estimateAt(models, model, place);
  const { share_now: now, share_then: then } = model;
  const outlook = [
    ...(now !== null && then !== null
      ? [`Its share is ${percent(then)}, from ${percent(now)} at ${point(models.shares_now_at)}.`]
      : []),
    ...model.outlook.filter((text) => text !== obstacleAt(models, model, place)),
  ];
  const free = freeParameters(models).map((parameter) => at(parameters, parameter));
  const across = chosenOf("across", free);
  const others = free.filter((name) => name !== across);
  return (
    <>
      <p class="headline">
        <Formula text={model.formula} /> {unit && <span class="faint">in {unit}</span>}
      </p>
      <p>
        At {point(pointAt(models, place))}: <b>{estimate ? withInterval(estimate, inUnit(unit)) : "no prediction"}</b>.{" "}
        <Prose text={obstacleAt(models, model, place) ?? ""} />
      </p>
      <p>
        The formula's <Term of="probability" /> is {percent(model.probability)} (<Term of="fit">{model.fit}</Term>).
      </p>
      <Paragraphs list={model.doubts} />
      {outlook.length > 0 && (
        <p>
          {point(models.predicted_at) !== point(pointAt(models, place)) && `At ${point(models.predicted_at)}: `}
          <Prose text={outlook.join(" ")} />
        </p>
      )}
      {freeParameters(models).map((parameter) => (
        <Curves key={parameter} models={models} model={model} place={place} parameter={parameter} />
      ))}
      {free.length > 2 && (
        <div class="controls">
          <Choice label="Heat map across" name="across" options={free} />
          <Choice label="and up" name="up" options={others} />
        </div>
      )}
      {others.length > 0 && (
        <HeatMap
          models={models}
          model={model}
          place={place}
          across={parameters.indexOf(across)}
          up={parameters.indexOf(chosenOf("up", others))}
        />
      )}
    </>
  );
}

export function Details({ tree, ...props }: Props & { tree: Subtree<Model> }): VNode {
  return (
    <section aria-label="Model">
      <p class="faint">{framesOf(tree.callpath).join(" › ")}</p>
      {tree.callees.length > 0 && hasSum(tree) && <Callees tree={tree} {...props} />}
      {tree.own ? (
        <OneModel model={tree.own} {...props} />
      ) : (
        !hasSum(tree) && <p>The series below it do not add up. Choose one of them.</p>
      )}
    </section>
  );
}
