/** For an index that the page's data guarantees. */
export function at<Item>(list: ArrayLike<Item>, index: number): Item {
  return list[index] as Item;
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function ascending(values: number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

/** In the order in which the keys first appear. */
export function grouped<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function largest<Item>(items: Item[], sizeOf: (item: Item) => number): Item | undefined {
  return items.reduce<Item | undefined>(
    (best, item) => (best === undefined || sizeOf(item) > sizeOf(best) ? item : best),
    undefined,
  );
}
