import type { ComponentChildren, VNode } from "preact";

/** Puts every second part of a split text into an element. */
function alternating(
  parts: string[],
  wrap: (part: string) => VNode,
  rest: (part: string) => ComponentChildren = String,
): ComponentChildren {
  return parts.map((part, index) => (index % 2 === 1 ? wrap(part) : rest(part)));
}

/** No line begins with a name's last brackets, as in "ratio<1, 1000> >", or with half of a call path's arrow. */
function withBrackets(text: string): ComponentChildren {
  return alternating(text.split(/(->|>(?: >)+)/), (brackets) => <span class="brackets">{brackets}</span>);
}

/** A command's option is not broken after its dashes. */
function withOptions(text: string): ComponentChildren {
  return alternating(text.split(/(?<= )(--[a-z-]+)/), (option) => <code class="option">{option}</code>, withBrackets);
}

/** Words of the analyser, in which backticks mark code. Those within a name, as in "`anonymous namespace'", stay. */
export function Prose({ text }: { text: string }): VNode {
  const parts = text.split(/(?<![^\s(])`([^`]+)`(?!\w)/);
  return (
    <>
      {alternating(
        parts,
        (code) => (
          <code>{withOptions(code)}</code>
        ),
        withOptions,
      )}
    </>
  );
}
