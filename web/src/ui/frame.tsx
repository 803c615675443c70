import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { at } from "./lists";
import { Prose } from "./prose";
import { choose, chosen, cleared, go, isDark, useChoices } from "./state";

export interface View {
  key: string;
  label: string;
  show: () => ComponentChildren;
  /** The choices of other views that would confuse this one. */
  resets?: string[];
}

/** The title and the tabs. A view that does not apply is false. */
export function Frame({ title, views }: { title: string; views: (View | false)[] }): VNode {
  useChoices();
  const theme = isDark() ? "dark" : "light";
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  const offered = views.filter((view) => view !== false);
  const current = offered.find((view) => view.key === chosen("view")) ?? at(offered, 0);
  // A link within a view goes with that view, and the keyboard's focus would go too.
  const main = useRef<HTMLElement>(null);
  const isFirst = useRef(true);
  useLayoutEffect(() => {
    if (!isFirst.current && document.activeElement === document.body) {
      const row = main.current?.querySelector<HTMLElement>('[aria-selected="true"]');
      const isInSight = row && row.getBoundingClientRect().bottom <= innerHeight;
      (isInSight ? row : main.current)?.focus({ preventScroll: true });
    }
    isFirst.current = false;
  }, [current.key]);
  const otherTheme = theme === "dark" ? "light" : "dark";
  return (
    <>
      <header>
        <span class="brand">hetscope</span>
        <h1 title={title}>{title}</h1>
        <nav aria-label="Views">
          {offered.length > 1 &&
            offered.map((view) => (
              <button
                key={view.key}
                aria-current={view === current}
                onClick={() => go({ ...cleared(view.resets ?? []), view: view.key })}
              >
                {view.label}
              </button>
            ))}
        </nav>
        <button onClick={() => choose({ theme: otherTheme })}>Use {otherTheme} colours</button>
      </header>
      <main key={current.key} ref={main} tabIndex={-1}>
        {current.show()}
      </main>
    </>
  );
}

export function Warnings({ list }: { list: string[] }): VNode {
  return (
    <>
      {list.map((text) => (
        <p key={text} class="warning">
          <Prose text={text} />
        </p>
      ))}
    </>
  );
}

/** Paragraphs of the command's text. */
export function Paragraphs({ list }: { list: string[] }): VNode {
  return (
    <>
      {list.map((text) => (
        <p>
          <Prose text={text} />
        </p>
      ))}
    </>
  );
}

/** The first paragraph is the headline. */
export function Conclusion({ list: [first = "", ...rest] }: { list: string[] }): VNode {
  return (
    <>
      <p class="headline">
        <Prose text={first} />
      </p>
      <Paragraphs list={rest} />
    </>
  );
}
