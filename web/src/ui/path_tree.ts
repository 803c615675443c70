import { isSought, query } from "./controls";
import { bare } from "./format";
import { at, grouped, largest, sum } from "./lists";
import { chosen } from "./state";
import type { Branch } from "./tree_table";

interface OnPath {
  /** Such as `main->solve`. */
  callpath: string;
}

export interface Subtree<Item> extends OnPath {
  name: string;
  /** Missing for a caller that has nothing of its own. */
  own: Item | undefined;
  /** With all that lies below. */
  all: Item[];
  callees: Subtree<Item>[];
}

/** The series of the whole run, which stands beside the call paths. */
export const wholeRun = "[run]";

/** A tree with no more items than these starts all open. */
const fewItems = 40;

export function framesOf(callpath: string): string[] {
  return callpath.split(/(?<!\boperator)->/);
}

/** Its root has the empty path. */
export function pathTree<Item extends OnPath>(items: Item[]): Subtree<Item> {
  const subtree = (path: string[], members: { item: Item; frames: string[] }[]): Subtree<Item> => ({
    callpath: path.join("->"),
    name: path.at(-1) ?? "",
    own: members.find(({ frames }) => frames.length === path.length)?.item,
    all: members.map(({ item }) => item),
    callees: [
      ...grouped(
        members.filter(({ frames }) => frames.length > path.length),
        ({ frames }) => at(frames, path.length),
      ),
    ].map(([name, group]) => subtree([...path, name], group)),
  });
  return subtree(
    [],
    items.map((item) => ({ item, frames: framesOf(item.callpath) })),
  );
}

/** From the root towards a call path, as far as the tree has it. */
export function wayTo<Item>(root: Subtree<Item>, callpath: string): Subtree<Item>[] {
  const way = [root];
  for (const frame of framesOf(callpath)) {
    const next = way.at(-1)?.callees.find(({ name }) => name === frame);
    if (!next) break;
    way.push(next);
  }
  return way;
}

/** Adds up a figure over a subtree, once for each. */
export function withCallees<Item>(figureOf: (item: Item) => number): (tree: Subtree<Item>) => number {
  const known = new Map<Subtree<Item>, number>();
  return (tree) => known.get(tree) ?? known.set(tree, sum(tree.all.map(figureOf))).get(tree) ?? 0;
}

function hasMatch({ all }: Subtree<OnPath>): boolean {
  return all.some(({ callpath }) => isSought(callpath));
}

/** The one in the URL. Or else the heaviest item, or its caller that was searched for. */
export function chosenSubtree<Item extends OnPath>(
  root: Subtree<Item>,
  weightOf: (item: Item) => number,
): Subtree<Item> | undefined {
  const asked = wayTo(root, chosen("path") ?? "").at(-1);
  if (asked && asked !== root && asked.callpath === chosen("path") && hasMatch(asked)) return asked;
  const heaviest = largest(
    root.all.filter(({ callpath }) => isSought(callpath)),
    weightOf,
  );
  const way = heaviest ? wayTo(root, heaviest.callpath) : [];
  return way.findLast(({ name }) => isSought(name)) ?? way.at(-1);
}

/** The rows that match the search, open on the way to the selected one. */
export function branchesOf<Item extends OnPath>(root: Subtree<Item>, selected = ""): Branch<Subtree<Item>>[] {
  const opensAll = root.all.length <= fewItems || query() !== "";
  const below = ({ callees }: Subtree<Item>): Branch<Subtree<Item>>[] =>
    callees.filter(hasMatch).map((tree) => ({
      key: tree.callpath,
      name: tree.name,
      label: bare(tree.name),
      value: tree,
      children: tree.callees.length > 0 ? () => below(tree) : null,
      startsOpen: opensAll || selected.startsWith(`${tree.callpath}->`),
    }));
  return below(root);
}

/** The innermost frames that fit. */
export function tailOf(callpath: string, length: number): string {
  const frames = framesOf(callpath).map(bare);
  let tail = frames.pop() ?? "";
  if (tail.length > length) return `${tail.slice(0, length - 1)}…`;
  while (frames.length > 0 && tail.length + (frames.at(-1) ?? "").length + 7 <= length)
    tail = `${frames.pop() ?? ""} › ${tail}`;
  return frames.length > 0 ? `… › ${tail}` : tail;
}
