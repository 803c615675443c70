import type { VNode } from "preact";

import { colourOf } from "../ui/colours";
import { duration, inUnit, number, percent } from "../ui/format";
import { Term } from "../ui/glossary";
import { grouped } from "../ui/lists";
import { LongTable } from "../ui/long_table";
import { Prose } from "../ui/prose";
import { Roofline } from "../ui/roofline";
import type { KernelRoofline, Run } from "./answer";
import type { Calls } from "./calls";
import { peakName } from "./details/operators";
import { Heading, Notes } from "./sentences";

const rate = inUnit("FLOP/s");

function performanceOf(kernel: KernelRoofline): number {
  return (kernel.flops / kernel.time_ns) * 1e9;
}

/** The sizes of a kernel's buffers only bound the data that it uses. */
function bandwidthOf({ bytes, bytes_source, time_ns }: KernelRoofline): string {
  return `${bytes_source === "buffers" ? "up to " : ""}${inUnit("B/s")((bytes / time_ns) * 1e9)}`;
}

function OfDevice({
  calls,
  device,
  kernels,
}: {
  calls: Calls;
  device: string;
  kernels: KernelRoofline[];
}): VNode | null {
  const byPeak = new Map(kernels.flatMap(({ roof }) => (roof ? [[roof.peak, roof] as const] : [])));
  const roofs = [...byPeak.values()].map((roof, index) => ({
    ...roof,
    name: peakName(roof.peak),
    colour: colourOf(index),
  }));
  const placed = kernels.flatMap((kernel) => {
    const { name, intensity } = kernel;
    if (!intensity || kernel.time_ns === 0) return [];
    const flops = performanceOf(kernel);
    return [
      {
        name: calls.labelOf(name),
        intensity,
        flops,
        title: `${name}\n${rate(flops)} at ${number(intensity)} FLOP per byte`,
      },
    ];
  });
  return placed.length > 0 ? <Roofline title={`Roofline of ${device}`} roofs={roofs} kernels={placed} /> : null;
}

export function Rooflines({ run, calls }: { run: Run; calls: Calls }): VNode {
  return (
    <>
      <div class="columns">
        {[...grouped(run.rooflines, ({ device }) => device)].map(([device, kernels]) => (
          <OfDevice calls={calls} device={device} kernels={kernels} />
        ))}
      </div>
      <Heading of={run.sections.rooflines} />
      <Notes of={run.sections.rooflines} faint />
      <LongTable
        name="kernels"
        label="Kernels under their roofs"
        rows={run.rooflines}
        columns={[
          { head: "Kernel", isText: true, cell: ({ name }) => <span title={name}>{calls.labelOf(name)}</span> },
          { head: "Time", cell: ({ time_ns }) => duration(time_ns) },
          {
            head: "Performance",
            cell: (kernel) => kernel.time_ns > 0 && kernel.flops > 0 && rate(performanceOf(kernel)),
          },
          { head: "Bandwidth", cell: (kernel) => kernel.time_ns > 0 && kernel.bytes > 0 && bandwidthOf(kernel) },
          {
            head: <Term of="intensity">Intensity</Term>,
            cell: ({ intensity }) => intensity !== null && `${number(intensity)} FLOP/B`,
          },
          { head: "Bound", isText: true, cell: ({ bound }) => bound },
          {
            head: <Term of="roof">Share of the roof</Term>,
            cell: ({ least_ns, time_ns }) => least_ns !== null && time_ns > 0 && percent(least_ns / time_ns),
          },
          {
            head: <Term of="least_time">Least time</Term>,
            cell: ({ least_ns }) => least_ns !== null && duration(least_ns),
          },
          { head: <Term of="saving">Saving</Term>, cell: ({ saving_ns }) => saving_ns !== null && duration(saving_ns) },
          {
            head: "What it means",
            isText: true,
            cell: ({ explanation }) => explanation && <Prose text={explanation} />,
          },
        ]}
      />
    </>
  );
}
