export type Nanoseconds = number;
export type Format = (value: number) => string;

const prefixes = ["n", "µ", "m", "", "k", "M", "G", "T", "P", "E"];

export function number(value: number, digits = 3): string {
  const size = Math.abs(value);
  const rounded = Number(value.toPrecision(digits));
  const text =
    size !== 0 && (size < 1e-4 || Math.abs(rounded) >= 10 ** Math.max(9, digits))
      ? rounded.toExponential().replace("e+", "e")
      : rounded.toLocaleString("en-US", { maximumFractionDigits: 20 });
  return text.replace(/^-/, "−");
}

/** A parameter's value. */
export function level(value: number): string {
  return number(value, Number.isInteger(value) ? 12 : 8);
}

export function count(value: number): string {
  return value.toLocaleString("en-US");
}

function prefixed(value: number, unit: string, largest: number, digits = 3): string {
  if (value === 0) return `0 ${unit}`;
  const step = Math.floor(Math.log10(Math.abs(Number(value.toPrecision(digits)))) / 3);
  const kept = Math.max(-3, Math.min(step, largest));
  return `${number(value / 1000 ** kept, digits)} ${prefixes[kept + 3] ?? ""}${unit}`;
}

export function duration(time: Nanoseconds, digits = 3): string {
  return prefixed(time / 1e9, "s", 0, digits);
}

export function percent(share: number): string {
  return `${number(100 * share, Math.abs(share) < 0.1 ? 2 : 3)}%`;
}

export function plural(amount: number, noun: string, many = `${noun}s`): string {
  return `${count(amount)} ${amount === 1 ? noun : many}`;
}

/** For a unit as a file of measurements or hetscope gives it. */
export function inUnit(unit: string | undefined): Format {
  if (unit === "s" || unit === "sec" || unit === "seconds") return (value) => duration(value * 1e9);
  if (unit === "bytes") return inUnit("B");
  if (unit !== undefined && /^(B|J|W|FLOP|op)(\/s)?$/.test(unit)) return (value) => prefixed(value, unit, 6);
  return (value) => (unit && unit !== "occ" ? `${number(value)} ${unit}` : number(value));
}

/** "late_sender" as "late sender", and "mpi" as "MPI". */
export function spaced(key: string): string {
  return key.replaceAll("_", " ").replace(/\b(api|mpi)\b/g, (word) => word.toUpperCase());
}

/** Nothing for what is unknown. */
export function ifKnown(value: number | null, format: Format): string {
  return value === null ? "" : format(value);
}

export function signed(format: Format): Format {
  return (value) => `${value > 0 ? "+" : ""}${format(value)}`;
}

export function shortened(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1)}…`;
}

/** A function without its return type, template arguments and parameters, for where there is little room. */
export function bare(name: string): string {
  const isSignature = /[\w>]\(.*\)( const)?$/.test(name);
  if (!isSignature && !/^void |::/.test(name)) return name.replace(/(?<=>) (?=>)/g, "");
  let rest = name.replace(/^void /, "").replaceAll("(anonymous namespace)::", "");
  for (let before = ""; before !== rest;)
    [before, rest] = [rest, rest.replace(/(?<=\S)(<[^<>]*>|\([^()]*\))|\([\w:]*\*+\)/g, "")];
  return isSignature ? rest.replace(/ const$/, "").replace(/^(?!operator )[\w:*&]+ (?=[\w:~]+$)/, "") : rest;
}

/** A text without the template arguments of the names in it. */
export function withoutTemplates(text: string): string {
  const rest = text.replace(/(?<=\w)<[^<>]*>/g, "");
  return rest === text ? text : withoutTemplates(rest);
}

export function point(values: Record<string, number>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name} = ${level(value)}`)
    .join(", ");
}
