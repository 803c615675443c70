import type { ComponentChildren, VNode } from "preact";

import { spaced } from "./format";

/** Brief forms of the definitions in docs/. */
const meanings = {
  host: "Time of the host's threads, summed over threads and ranks. Idle workers' standby is left out.",
  device: "Time of kernels and copies, summed over streams and devices.",
  visits: "Calls or launches. Code that was only sampled has none.",
  host_wait: "Time that the host waited for a device, blamed on the kernels and copies that it waited for.",
  device_idle: "Time that a device had nothing to do, blamed on the host code that ran instead of feeding it.",
  peer_wait: "Time that a rank or thread waited for another, blamed on what that other was doing.",
  overlap: "Time during which the other side was busy too. A kernel with full overlap is hidden.",
  critical: "Time on the critical path: the chain of work that sets the run's length. Only this can shorten the run.",
  saving: "What a replay of the run predicts if this cost were gone. It is an upper bound; savings do not add up.",
  steady_state: "The run without start-up and shutdown, or the region that was asked for.",

  working: "The host runs the program's code.",
  system: "The kernel works for the program, in system calls and page faults.",
  preempted: "The host is ready to run, but waits for a core.",
  api: "The host is in a call of a device's API that does not wait.",
  waiting: "The host waits for a device.",
  mpi: "The host is in MPI, and its peers are there.",
  peer_waiting: "The host waits for another rank or thread.",
  blocked: "The host sleeps, or is blocked in the system.",
  untraced: "The input does not say what the host did.",
  kernels: "At least one kernel that computes runs.",
  communication_kernels: "Kernels of NCCL or the like run, and no others.",
  copies: "Only copies run.",
  prediction:
    "What the model gives at the chosen point, without callees. It weighs all likely formulas, so it may differ a little from the one shown.",
  idle: "No task runs.",

  work: "The processor runs the program's code, or is blocked in it.",
  offloaded: "The processor waits for its device.",
  control: "Control of parallelism: starting MPI, calling a device's API, starting and waking threads.",
  communication: "Time in communication, while the peers are there.",
  serial: "Idling while code runs that has not been shared out, or outside a critical section.",
  imbalance: "Idling while others finish a larger share.",
  messages: "Idling until a message arrives.",
  anomaly: "More or less work than the sequential run had, as from caches or extra steps.",
  parallel: "The share of all processors' time that is useful: the product of the others in its row.",
  load_balance: "The mean useful time over the largest.",
  communication_efficiency: "What communication leaves of the time; on a device, what copies leave.",
  threads: "The share of the time outside MPI that is work or spent on devices.",
  offload: "The share of that which is work on the host.",
  orchestration: "The busiest device's busy time, over the run's time.",

  intensity: "Floating-point operations for each byte moved to or from memory.",
  roof: "The most that the machine can do at this intensity: its peak, or intensity times bandwidth.",
  least_time: "The time at the roof.",
  step_bound: "What takes most of the step's critical path. The latency of launches counts for the host.",
  occupancy: "The share of a multiprocessor's warps that the kernel's blocks can take at once.",
  waves: "How many times the grid fills the GPU.",
  tail: "The share of the places for blocks that stay empty, since the last wave is not full.",
  latency: "The memory's latency is exposed if one load by each running thread cannot fill its bandwidth.",
  exposed: "The share of its time in which no kernel computes.",
  bus_bandwidth: "Bytes over the transfer time, times the factor that nccl-tests gives this collective.",
  with_callees:
    "The sum of the predictions of a call path and all below it, or the prediction for the whole run. With ≥, some of those are unknown.",
  model: "The likeliest formula for the measurements.",
  interval: "The true value lies in it with a probability of 90%.",
  fit: "How well the formula explains the measurements, given their noise.",
  probability: "The probability of this formula's terms, among all that were tried.",
  verdict:
    "The port against the base at the chosen point. A difference counts at 99.9% significance. Without one, a row is equal if a difference of 5% is ruled out, and otherwise undecided.",
  asymptotic:
    "The verdict as each parameter grows without limit. It is undecided if the measurements do not reach that far, and mixed if the parameters disagree.",
  break_even: "Where the two models cross.",
  difference: "The port less the base.",
  adjusted: "What the port would take if it used its hardware as well as the base does.",
  amdahl_limit: "The speedup that is possible while the rest stays as it is.",
  speedup: "The sequential time over the parallel time.",
  efficiency: "The speedup over the number of processors.",
  overhead_ratio: "Lost time over the sequential time. The efficiency is 1 / (1 + the sum of these ratios).",
  isoefficiency: "The problem size that keeps the efficiency, for each number of processors.",
  passes: "How often the launch was run to count all metrics.",
};

export type TermKey = keyof typeof meanings;

const allMeanings = new Map<string, string>(Object.entries(meanings));

/** A run's page brings the terms of its patterns and metrics. */
export function addMeanings(more: Record<string, string>): void {
  for (const [key, meaning] of Object.entries(more)) allMeanings.set(key, meaning);
}

export function meaningOf(key: string): string | undefined {
  return allMeanings.get(key);
}

/** Explains itself to the pointer and to the keyboard's focus. */
export function Explained(props: { meaning: string | undefined; children: ComponentChildren }): VNode {
  return props.meaning === undefined ? (
    <>{props.children}</>
  ) : (
    <span class="term" tabIndex={0} title={props.meaning}>
      {props.children}
    </span>
  );
}

export function Term({ of, children }: { of: TermKey; children?: ComponentChildren }): VNode {
  return <Explained meaning={meanings[of]}>{children ?? spaced(of)}</Explained>;
}
