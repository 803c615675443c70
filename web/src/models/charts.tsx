import * as Plot from "@observablehq/plot";
import type { VNode } from "preact";

import { axis, drawable, levelAxis, withRoom } from "../ui/axes";
import { blue, colourOf } from "../ui/colours";
import { withInterval } from "../ui/estimate";
import { Chart, type Legend } from "../ui/figure";
import { inUnit, level, plural, point } from "../ui/format";
import { ascending, at, largest, range, sum } from "../ui/lists";
import { choose } from "../ui/state";
import type { Model, Models, Point } from "./answer";
import { choiceOf, estimateAt, followersOf, freeParameters, type Place, pointAt } from "./grid";

interface Props {
  models: Models;
  model: Model;
  place: Place;
}

const mostSlices = 7;

/** The model along one parameter through the chosen point, and through what was measured of a second. */
export function Curves({ models, model, place, parameter }: Props & { parameter: number }): VNode {
  const format = inUnit(models.units[model.metric]);
  const name = at(models.parameters, parameter);
  const stops = at(models.stops, parameter);
  const chosen = pointAt(models, place);
  const [second = -1, ...others] = freeParameters(models).filter((one) => one !== parameter);
  const other = models.parameters[second];
  // Nothing may have been measured where the sliders of any further parameters stand.
  const further = others.map((one) => at(models.parameters, one));
  const together = [name, ...followersOf(models, parameter)];
  const distance = (where: Point): number =>
    sum(further.map((key) => Math.abs((where[key] ?? 0) / ((chosen[key] ?? 0) || 1) - 1)));
  const charts = (key: string, value: number | undefined): number =>
    at(models.stops, models.parameters.indexOf(key)).indexOf(value ?? NaN);
  const measured = model.measurements.map((one, index) => ({ ...one, value: at(model.fitted_to, index) }));
  const held =
    largest(
      measured.filter((one) => further.every((key) => charts(key, one.point[key]) >= 0)),
      (one) => -distance(one.point),
    )?.point ?? chosen;
  const base = place.map((stop, index) =>
    further.includes(at(models.parameters, index))
      ? charts(at(models.parameters, index), held[at(models.parameters, index)])
      : stop,
  );
  const near = measured.filter((one) => further.every((key) => one.point[key] === held[key]));
  const levels = other === undefined ? [] : ascending(near.map((one) => one.point[other] ?? 0));
  const charted = levels.filter((value) => at(models.stops, second).includes(value));
  const slices = charted.filter(
    (_, index) => (charted.length - 1 - index) % Math.ceil(charted.length / mostSlices) === 0,
  );

  const lineThrough = (through: Place, colour: string) =>
    stops.flatMap((x, stop) => {
      const own = through.with(parameter, stop);
      const estimate = estimateAt(models, model, own);
      return estimate ? [{ x, y: estimate[0], estimate, colour, place: own }] : [];
    });
  const main = lineThrough(place, "currentColor");
  const lines = slices.flatMap((value, index) =>
    lineThrough(base.with(second, at(models.stops, second).indexOf(value)), colourOf(index)),
  );
  const dots = near.flatMap(({ point: where, value, minimum, maximum, repetitions }) => {
    const slice = other === undefined ? 0 : slices.indexOf(where[other] ?? 0);
    const title = `${point(where)}\n${plural(repetitions, "repetition")}: ${withInterval([value, minimum, maximum], format)}`;
    return slice < 0 ? [] : [{ x: where[name] ?? 0, y: value, minimum, maximum, colour: colourOf(slice), title }];
  });
  const highs = [...main.map((one) => one.estimate[2]), ...dots.map((one) => one.maximum)];
  const y = axis(
    model.metric,
    withRoom(
      [...main, ...lines, ...dots].map((one) => one.y),
      highs,
    ),
    format,
  );
  const rest = point(Object.fromEntries(Object.entries(chosen).filter(([key]) => !together.includes(key))));
  const legend: Legend = [
    [rest === "" ? "model" : `model at ${rest}`, "currentColor", "line"],
    ...(other === undefined
      ? ([["measured", blue]] as Legend)
      : slices.map((value, index): Legend[0] => [`${other} = ${level(value)}`, colourOf(index)])),
  ];
  type Stop = (typeof main)[number];
  const predicted = main.map((one) => ({
    ...one,
    title: `${point(pointAt(models, one.place))}\nmodel: ${withInterval(one.estimate, format)}`,
  }));
  return (
    <Chart
      title={`${model.metric} over ${together.join(" and ")}`}
      note={`Dots are the measured values that the model was fitted to${further.length > 0 ? `, at ${point(Object.fromEntries(further.map((key) => [key, held[key] ?? 0])))}` : ""}. A dot's vertical line spans its repetitions, from the smallest value to the largest. The band is the model's 90% interval.`}
      legend={legend}
      plot={{
        height: 270,
        x: levelAxis(
          together.length > 1 ? `${name}, with ${together.slice(1).join(" and ")} in step` : name,
          stops,
          dots.map(({ x }) => x),
          level,
        ),
        y,
        color: { type: "identity" },
        marks: [
          Plot.areaY(main, {
            clip: true,
            x: "x",
            y1: (one: Stop) => drawable(y, one.estimate[1]),
            y2: (one: Stop) => drawable(y, one.estimate[2]),
            fillOpacity: 0.14,
          }),
          Plot.ruleX([chosen[name]], { strokeDasharray: "2 3", strokeOpacity: 0.6 }),
          Plot.line(lines, { x: "x", y: "y", z: "colour", stroke: "colour", strokeWidth: 1 }),
          Plot.line(main, { x: "x", y: "y", strokeWidth: 2 }),
          Plot.ruleX(dots, {
            clip: true,
            x: "x",
            y1: (one: (typeof dots)[number]) => drawable(y, one.minimum),
            y2: "maximum",
            stroke: "colour",
          }),
          Plot.dot(dots, { x: "x", y: "y", fill: "colour", r: 3.5 }),
          Plot.tip([...dots, ...predicted], Plot.pointer({ x: "x", y: "y", title: "title" })),
        ],
      }}
    />
  );
}

/** Of cells with these values at their middles. */
function edgesOf(stops: number[], isLogarithmic: boolean): number[] {
  const own = isLogarithmic ? stops.map(Math.log) : stops;
  const beyond = (end: number, next = end + 1): number => 2 * end - next;
  const all = [beyond(at(own, 0), own[1]), ...own, beyond(at(own, own.length - 1), own.at(-2) ?? at(own, 0) - 1)];
  const edges = range(own.length + 1).map((index) => (at(all, index) + at(all, index + 1)) / 2);
  return isLogarithmic ? edges.map(Math.exp) : edges;
}

export function HeatMap({ models, model, place, across, up }: Props & { across: number; up: number }): VNode | null {
  const format = inUnit(models.units[model.metric]);
  const [xs, ys] = [at(models.stops, across), at(models.stops, up)];
  const keyOf = (where: Point): string =>
    freeParameters(models)
      .map((one) => where[at(models.parameters, one)])
      .join();
  const measured = new Set(model.measurements.map((one) => keyOf(one.point)));
  const cells = range(xs.length).flatMap((x) =>
    range(ys.length).flatMap((y) => {
      const own = place.with(across, x).with(up, y);
      const estimate = estimateAt(models, model, own);
      const where = pointAt(models, own);
      return estimate
        ? [
            {
              x,
              y,
              value: estimate[0],
              isMeasured: measured.has(keyOf(where)),
              title: `${point(where)}\n${withInterval(estimate, format)}`,
            },
          ]
        : [];
    }),
  );
  if (cells.length === 0) return null;
  const values = axis(
    "",
    cells.map(({ value }) => value),
    format,
  );
  const [least, most] = values.domain;
  const color = { type: values.type ?? "linear", domain: [least, most], scheme: "cividis" } as const;
  const shade = Plot.scale({ color });
  const marks = range(5).map((step) =>
    color.type === "log" ? least * (most / least) ** (step / 4) : least + ((most - least) * step) / 4,
  );
  const side = (parameter: number, stops: number[]): [Plot.ScaleOptions, number[]] => {
    const name = at(models.parameters, parameter);
    const scale = levelAxis(
      name,
      stops,
      model.measurements.map((one) => one.point[name] ?? 0),
      level,
    );
    const edges = edgesOf(stops, scale.type !== undefined);
    return [{ ...scale, domain: [at(edges, 0), at(edges, stops.length)], inset: 0, nice: false, grid: false }, edges];
  };
  const [[xScale, xEdges], [yScale, yEdges]] = [side(across, xs), side(up, ys)];
  type Cell = Pick<(typeof cells)[number], "x" | "y">;
  const box = {
    x1: ({ x }: Cell) => xEdges[x],
    x2: ({ x }: Cell) => xEdges[x + 1],
    y1: ({ y }: Cell) => yEdges[y],
    y2: ({ y }: Cell) => yEdges[y + 1],
  };
  const onPick = ({ x, y }: Cell): void =>
    choose({ [choiceOf(at(models.parameters, across))]: at(xs, x), [choiceOf(at(models.parameters, up))]: at(ys, y) });
  return (
    <Chart
      onPick={onPick}
      title={`Heat map of ${model.metric}`}
      note="Dots mark what was measured, and the frame the chosen point. Click a cell to choose it."
      legend={marks.map((value) => [format(value), String(shade.apply(value))])}
      plot={{
        height: 340,
        x: xScale,
        y: yScale,
        color,
        marks: [
          Plot.rect(cells, { ...box, shapeRendering: "crispEdges", fill: "value", title: "title", tip: true }),
          Plot.dot(
            cells.filter((cell) => cell.isMeasured),
            {
              x: ({ x }: Cell) => xs[x],
              y: ({ y }: Cell) => ys[y],
              r: 2.5,
              fill: "white",
              stroke: "black",
              strokeWidth: 0.5,
            },
          ),
          Plot.rect([{ x: place[across], y: place[up] }], { ...box, stroke: "#e4572e", strokeWidth: 2.5 }),
        ],
      }}
    />
  );
}
