import type { VNode } from "preact";

import { colourOf, grey } from "../../ui/colours";
import { isSought, query, Search } from "../../ui/controls";
import { count, duration, ifKnown, inUnit, number, percent, plural, shortened, spaced } from "../../ui/format";
import { Term } from "../../ui/glossary";
import { at, sum } from "../../ui/lists";
import { LongTable } from "../../ui/long_table";
import { Roofline } from "../../ui/roofline";
import type { Run } from "../answer";
import type { Calls } from "../calls";
import { Heading, Notes } from "../sentences";
import type { Details, Operator } from "./answer";

/** Without the arguments that are no tensors. */
function argumentsOf({ shapes, types }: Operator): string {
  const tensors = (shapes ?? []).filter((shape) => Array.isArray(shape) && shape.length > 0);
  const type = types?.[0];
  if (tensors.length === 0) return "";
  return `${shortened(tensors.map((shape) => JSON.stringify(shape)).join(" "), 60)} ${typeof type === "string" ? type.replace("c10::", "") : ""}`;
}

/** "fp16_matrix" as "FP16 matrix". */
export function peakName(key: string): string {
  return spaced(key.replace(/_flops$/, "")).replace(/^\w+/, (type) => type.toUpperCase());
}

function roofOf({ bound, peak }: Operator): string | null {
  return bound === "compute" && peak !== null ? peakName(peak) : bound;
}

type Numbered = Operator & { number: number };

const mostDots = 300;

function OperatorRoofline({ operators, peaks }: { operators: Numbered[]; peaks: Details["peaks"] }): VNode | null {
  const placed = operators
    .flatMap((row) => {
      const { flops_per_second: flops, bytes_per_second: bytes } = row;
      return flops && bytes ? [{ row, flops, intensity: flops / bytes }] : [];
    })
    .slice(0, mostDots);
  if (placed.length === 0) return null;
  const keys = [...new Set(placed.flatMap(({ row }) => row.peak ?? []))];
  const colour = (key: string | null): string => (key === null ? grey : colourOf(keys.indexOf(key)));
  const roofs = peaks.flatMap((own) =>
    keys.flatMap((key) => {
      const flops = own[key];
      const name = peaks.length > 1 ? `${own.device}, ${peakName(key)}` : peakName(key);
      return typeof flops === "number" ? [{ name, flops, bandwidth: own.bandwidth, colour: colour(key) }] : [];
    }),
  );
  const longest = at(placed, 0).row.steady_device_ns;
  const kernels = placed.map(({ row, flops, intensity }) => ({
    name: String(row.number),
    flops,
    intensity,
    colour: colour(row.peak),
    radius: 2.5 + 9 * Math.sqrt(row.steady_device_ns / longest),
    title: [
      `${row.number}. ${row.name} ${argumentsOf(row)}`,
      `${duration(row.steady_device_ns)}, ${inUnit("FLOP/s")(flops)} at ${number(intensity)} FLOP per byte`,
      ifKnown(row.roof_share, (share) => `${percent(share)} of its roof`),
    ].join("\n"),
  }));
  const share = sum(placed.map(({ row }) => row.steady_device_ns)) / sum(operators.map((row) => row.steady_device_ns));
  return (
    <Roofline
      title="Operators on the roofline"
      note={`A dot is a row of the table. It grows with its device time, and has the colour of its roof, the most that the device can do. The dots have ${percent(share)} of the table's time; an operator whose FLOPs are unknown or zero has none.`}
      roofs={roofs}
      kernels={kernels}
    />
  );
}

/** The search box, and the sum of the times of what it finds. */
function Found({ times, all }: { times: number[]; all: number[] }): VNode {
  return (
    <div class="controls">
      <Search />
      {query() !== "" && (
        <span role="note" aria-label="Sum of the search">
          Found {plural(times.length, "row")}, with {duration(sum(times))} of device time (
          {percent(sum(times) / (sum(all) || 1))}).
        </span>
      )}
    </div>
  );
}

export function Operators({ run: { operators, peaks, sections } }: { run: Run }): VNode {
  const rows = operators
    .filter((row) => row.steady_device_ns > 0)
    .sort((a, b) => b.steady_device_ns - a.steady_device_ns)
    .map((row, index) => ({ ...row, number: index + 1 }))
    .filter(({ name }) => isSought(name));
  return (
    <>
      <Found times={rows.map((row) => row.steady_device_ns)} all={operators.map((row) => row.steady_device_ns)} />
      <OperatorRoofline operators={rows} peaks={peaks} />
      <Heading of={sections.operators} />
      <Notes of={sections.operators} faint />
      <LongTable
        label="Operators"
        name="operators"
        rows={rows}
        columns={[
          {
            head: "Operator",
            isText: true,
            cell: (row) => (
              <span title={row.name}>
                {row.number}. {shortened(row.name, 50)}
              </span>
            ),
          },
          { head: "Arguments", isText: true, cell: argumentsOf },
          { head: "Calls", cell: (row) => ifKnown(row.steady_count, count) },
          { head: "Device time", cell: (row) => duration(row.steady_device_ns) },
          rows.some((row) => row.device_ns !== row.steady_device_ns) && {
            head: "In the whole run",
            cell: (row) => duration(row.device_ns),
          },
          {
            head: "Performance",
            cell: (row) => row.flops_per_second !== 0 && ifKnown(row.flops_per_second, inUnit("FLOP/s")),
          },
          { head: "Bandwidth", cell: (row) => ifKnown(row.bytes_per_second, inUnit("B/s")) },
          { head: <Term of="roof">Share of the roof</Term>, cell: (row) => ifKnown(row.roof_share, percent) },
          { head: "Roof", cell: roofOf },
        ]}
      />
    </>
  );
}

export function Modules({ run: { modules, sections } }: { run: Run }): VNode {
  return (
    <>
      <Notes of={sections.modules} faint />
      <LongTable
        label="Modules"
        name="modules"
        rows={modules}
        columns={[
          {
            head: "Module, with those in it",
            isText: true,
            cell: ({ name, path }) => <span style={{ paddingLeft: `${path.length - 1}em` }}>{name}</span>,
          },
          { head: "Device, forward", cell: (row) => duration(row.forward_ns) },
          { head: "Device, backward", cell: (row) => ifKnown(row.backward_ns, duration) },
          { head: "Host, forward", cell: (row) => duration(row.host_forward_ns) },
          { head: "Host, backward", cell: (row) => ifKnown(row.host_backward_ns, duration) },
        ]}
      />
    </>
  );
}

export function Launches({ run: { launches, sections }, calls }: { run: Run; calls: Calls }): VNode {
  const rows = launches.filter(({ name }) => isSought(name));
  return (
    <>
      <Found times={rows.map((row) => row.time_ns)} all={launches.map((row) => row.time_ns)} />
      <Notes of={sections.launches} faint />
      <LongTable
        label="Launches"
        name="launches"
        rows={rows}
        columns={[
          { head: "Kernel", isText: true, cell: ({ name }) => <span title={name}>{calls.labelOf(name)}</span> },
          { head: "Launches", cell: (row) => count(row.count) },
          { head: "Time", cell: (row) => duration(row.time_ns) },
          { head: "Blocks", cell: (row) => count(row.blocks) },
          { head: "Threads", cell: (row) => count(row.threads_per_block) },
          { head: <Term of="occupancy">Occupancy</Term>, cell: (row) => ifKnown(row.occupancy, percent) },
          { head: "Limited by", isText: true, cell: ({ limit }) => limit !== null && spaced(limit) },
          { head: <Term of="waves">Waves</Term>, cell: (row) => ifKnown(row.waves, (waves) => number(waves, 2)) },
          { head: <Term of="tail">Tail</Term>, cell: (row) => ifKnown(row.tail, percent) },
          {
            head: <Term of="latency">Latency</Term>,
            isText: true,
            cell: ({ hides_latency }) => hides_latency !== null && (hides_latency ? "hidden" : "exposed"),
          },
        ]}
      />
    </>
  );
}
