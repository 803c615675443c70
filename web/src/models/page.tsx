import type { VNode } from "preact";
import { useMemo } from "preact/hooks";

import { Choice, isSought, Search } from "../ui/controls";
import { inUnit, level, percent, point } from "../ui/format";
import { Formula } from "../ui/formula";
import { Frame, Warnings } from "../ui/frame";
import { at } from "../ui/lists";
import { PathLink } from "../ui/path_link";
import { branchesOf, chosenSubtree, pathTree, type Subtree, wholeRun, withCallees } from "../ui/path_tree";
import { Prose } from "../ui/prose";
import { choose, chosenOf } from "../ui/state";
import { type TreeColumn, TreeTable } from "../ui/tree_table";
import type { Model, Models } from "./answer";
import { costWithCallees, Details, hasSum, unpredicted } from "./details";
import { choiceOf, chosenPlace, estimateAt, followersOf, freeParameters, type Place, placeNear, pointAt } from "./grid";
import { Ranking } from "./ranking";

function metricsOf({ models }: Models): string[] {
  const metrics = [...new Set(models.map(({ metric }) => metric))];
  return metrics.includes("time") ? ["time", ...metrics.filter((metric) => metric !== "time")] : metrics;
}

function Controls({ models, place }: { models: Models; place: Place }): VNode {
  return (
    <div class="controls">
      <Choice label="Metric" name="metric" options={metricsOf(models)} />
      {freeParameters(models).map((parameter) => {
        const name = at(models.parameters, parameter);
        const stops = at(models.stops, parameter);
        const here = pointAt(models, place);
        const value = [
          level(here[name] ?? 0),
          ...followersOf(models, parameter).map((other) => point({ [other]: here[other] ?? 0 })),
        ].join(", with ");
        return (
          <label key={name}>
            {name}
            <input
              type="range"
              aria-label={name}
              aria-valuetext={value}
              max={stops.length - 1}
              value={at(place, parameter)}
              onInput={(event) => choose({ [choiceOf(name)]: at(stops, event.currentTarget.valueAsNumber) })}
            />
            <output>{value}</output>
          </label>
        );
      })}
      <Search />
    </div>
  );
}

function useList(models: Models): Model[] {
  const metric = chosenOf("metric", metricsOf(models));
  return useMemo(() => models.models.filter((model) => model.metric === metric), [models, metric]);
}

/** What the text says of all models of a metric. */
function Findings({ models, list }: { models: Models; list: Model[] }): VNode {
  return (
    <>
      <p>
        <Prose text={models.introduction.join(" ")} />
      </p>
      {list
        .filter((model) => model.will_dominate)
        .map(({ callpath, share_now, share_then }) => (
          <p>
            <PathLink callpath={callpath} view="models" />{" "}
            <b>will {(share_then ?? 0) > 0.5 ? "come to dominate" : "become a large part"}</b>: its share grows from{" "}
            {percent(share_now ?? 0)} to {percent(share_then ?? 0)} there.
          </p>
        ))}
      <Warnings list={models.warnings} />
    </>
  );
}

function columnsOf(models: Models, root: Subtree<Model>, place: Place): TreeColumn<Subtree<Model>>[] {
  const format = inUnit(models.units[root.all[0]?.metric ?? ""]);
  const valueOf = (model: Model | undefined): number => (model && estimateAt(models, model, place)?.[0]) ?? 0;
  const figureOf = (model: Model): string => (estimateAt(models, model, place) ? format(valueOf(model)) : "unknown");
  // The whole run's model includes all call paths, so nothing of it is its own.
  const whole = root.all.find(({ callpath }) => callpath === wholeRun);
  const paths = root.all.filter((model) => model !== whole);
  const most = paths.reduce((largest, model) => Math.max(largest, valueOf(model)), 0);
  const [cost, lacking] = [costWithCallees({ models, place }), unpredicted({ models, place })];
  const isSum = (tree: Subtree<Model>): boolean => tree.callees.length > 0 && hasSum(tree);
  const total: TreeColumn<Subtree<Model>> = {
    key: "total",
    label: "With callees",
    term: "with_callees",
    size: (tree) => (tree.callpath === wholeRun ? valueOf(whole) : cost(tree)),
    cell: (tree) =>
      whole && tree.own === whole
        ? figureOf(whole)
        : isSum(tree) && (lacking(tree) > 0 ? "≥ " : "") + format(cost(tree)),
  };
  const value: TreeColumn<Subtree<Model>> = {
    key: "value",
    label: "Own",
    term: "prediction",
    size: withCallees(valueOf),
    share: ({ own }) => (most > 0 && own !== whole ? valueOf(own) / most : 0),
    cell: ({ own }) => own && own !== whole && figureOf(own),
  };
  return [
    ...(whole || root.callees.some(isSum) ? [total] : []),
    ...(paths.length > 0 ? [value] : []),
    {
      key: "model",
      label: "Model",
      term: "model",
      isText: true,
      cell: ({ own }) => own && <Formula text={own.formula} />,
    },
  ];
}

function TreeView({ models }: { models: Models }): VNode {
  const list = useList(models);
  const root = useMemo(() => pathTree(list), [list]);
  const place = chosenPlace(models);
  // Not at the sliders' point, or moving them would change the selection.
  const target = placeNear(models, models.predicted_at);
  const selected = chosenSubtree(root, (model) => estimateAt(models, model, target)?.[0] ?? 0);
  return (
    <>
      <Findings models={models} list={list} />
      <Controls models={models} place={place} />
      <div class="columns">
        <div class="stays">
          <TreeTable
            label="Models"
            roots={branchesOf(root, selected?.callpath)}
            columns={columnsOf(models, root, place)}
            order="value"
            selected={selected?.callpath ?? null}
            onSelect={({ key }) => choose({ path: key })}
          />
        </div>
        {selected && <Details models={models} tree={selected} place={place} />}
      </div>
    </>
  );
}

function RankingView({ models }: { models: Models }): VNode {
  const place = chosenPlace(models);
  return (
    <>
      <Controls models={models} place={place} />
      <Ranking models={models} list={useList(models).filter(({ callpath }) => isSought(callpath))} place={place} />
    </>
  );
}

export function ModelsPage({ models }: { models: Models }): VNode {
  return (
    <Frame
      title={models.title}
      views={[
        { key: "models", label: "Models", show: () => <TreeView models={models} /> },
        { key: "ranking", label: "Ranking", show: () => <RankingView models={models} /> },
      ]}
    />
  );
}
