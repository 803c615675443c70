import type { VNode } from "preact";

import { blue, green, grey, orange, purple, red, sky, yellow } from "../ui/colours";
import { count, duration, percent, shortened, spaced } from "../ui/format";
import { Term } from "../ui/glossary";
import { sum } from "../ui/lists";
import { Prose } from "../ui/prose";
import { StackedBars } from "../ui/stacked_bars";
import { hostStates, type Run } from "./answer";
import type { Calls } from "./calls";
import { Causes, HotSpots, Patterns } from "./causes";
import { StepStrip } from "./details/step_strip";
import { FindingList, SpeedupCurves } from "./findings";
import { Notes } from "./sentences";

const colours = {
  working: green,
  system: "#1b6b52",
  preempted: "#8c2d3c",
  api: yellow,
  waiting: red,
  mpi: purple,
  peer_waiting: orange,
  blocked: "#7b6ad0",
  untraced: "#6b5d4f",
  kernels: blue,
  communication_kernels: "#1d4f7c",
  copies: sky,
  idle: grey,
};

/** The text report's words, where they differ from the keys. */
const words: Partial<typeof colours> = {
  api: "device API",
  peer_waiting: "waiting for peers",
  communication_kernels: "communication",
  copies: "transfers",
};

function wordFor(key: keyof typeof colours): string {
  return words[key] ?? spaced(key);
}

const mostDevices = 8;

/** Many make one, which has their mean times. */
function devicesOf({ devices, ranks }: Run): Run["devices"] {
  if (devices.length === 1) return devices;
  if (devices.length <= mostDevices)
    return devices.map((own, index) => {
      const owner = ranks > 1 ? `Rank ${own.ranks.join(", ")}` : String(index);
      return { ...own, name: `${owner}: ${shortened(own.name, 20)}` };
    });
  const mean = (key: "busy_ns" | "compute_busy_ns" | "communication_busy_ns"): number =>
    sum(devices.map((own) => own[key])) / devices.length;
  return [
    {
      name: `${count(devices.length)} devices`,
      ranks: [],
      busy_ns: mean("busy_ns"),
      compute_busy_ns: mean("compute_busy_ns"),
      communication_busy_ns: mean("communication_busy_ns"),
    },
  ];
}

function Shares({ run }: { run: Run }): VNode {
  const hostTime = sum(hostStates.map((state) => run.host[`${state}_ns`]));
  const host = hostStates.map((state) => [state, run.host[`${state}_ns`] / hostTime] as const);
  const devices = devicesOf(run).map(
    ({ name, busy_ns: busy, compute_busy_ns: computing, communication_busy_ns: talking }) => ({
      name,
      parts: [
        ["kernels", (computing - talking) / run.window_ns],
        ["communication_kernels", talking / run.window_ns],
        ["copies", (busy - computing) / run.window_ns],
        ["idle", 1 - busy / run.window_ns],
      ] as const,
    }),
  );
  const bars = [{ name: run.ranks > 1 ? `${count(run.ranks)} ranks` : "Host", parts: host }, ...devices];
  const inWords = ({ name, parts }: (typeof bars)[number]): string =>
    `${name}: ${parts.flatMap(([key, share]) => (share >= 0.005 ? `${wordFor(key)} ${percent(share)}` : [])).join(", ")}. `;
  return (
    <StackedBars
      title="Where the time goes"
      label={`Share of the run's ${duration(run.window_ns)}`}
      note={bars.slice(0, 3).map(inWords)}
      bars={bars}
      colours={colours}
      format={percent}
      wordFor={wordFor}
    />
  );
}

export function Overview({ run, calls }: { run: Run; calls: Calls }): VNode {
  const { sections } = run;
  const [verdict, ...notes] = sections.verdict.notes;
  const causes = (key: string, title: string): VNode => <Causes run={run} calls={calls} of={key} title={title} />;
  return (
    <>
      <p class="headline">
        <Prose text={verdict?.text ?? ""} />
      </p>
      <Notes of={{ notes }} />
      <p class="faint">The whole run: {run.summary}.</p>
      <Notes of={sections.trust} faint={sections.trust.notes[0]?.text.includes("nothing lost") ?? false} />
      <div class="columns">
        <div>
          <h2>
            What to fix first, by <Term of="saving" /> in the <Term of="steady_state" />
          </h2>
          <FindingList run={run} calls={calls} />
          <Notes of={sections.remarks} />
          <SpeedupCurves run={run} calls={calls} findings={run.findings} />
          <HotSpots run={run} calls={calls} />
        </div>
        <div>
          {run.window_ns > 0 && <Shares run={run} />}
          {run.step_count > 1 && <StepStrip run={run} height={150} />}
          {causes("host", "What the host's threads run")}
          {causes("device_idle", "What starves the device")}
          {causes("host_wait", "What holds up the host")}
          <Notes of={sections.causes} />
          {causes("peer_wait", "What holds up other ranks and threads")}
          <Patterns run={run} />
          {causes("events", `Where the host has its ${run.event ?? "events"}`)}
          <Notes of={sections.events} />
          {causes("energy", "What uses the energy")}
          <Notes of={sections.energy} faint={!run.causes.energy?.total} />
        </div>
      </div>
    </>
  );
}
