// The text report's own words.

import type { VNode } from "preact";

import { Prose } from "../ui/prose";
import type { Section } from "./answer";

export function Notes({ of, faint = false }: { of: Pick<Section, "notes">; faint?: boolean }): VNode {
  return (
    <>
      {of.notes.map(({ text, warns }) => (
        <p class={warns ? "warning" : faint ? "faint" : ""}>
          <Prose text={text} />
        </p>
      ))}
    </>
  );
}

export function Heading({ of }: { of: Section }): VNode | null {
  return of.heading === null ? null : (
    <h2>
      <Prose text={of.heading} />
    </h2>
  );
}
