// The boxes that pages are made of.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { clock } from "../format";
import type { Live } from "../live";
import { useRemembered } from "../memory";

export type Tone = "good" | "warn" | "bad" | "info" | "held" | "quiet";

interface Parent {
  children?: ComponentChildren;
}

export const Empty = ({ children }: Parent) => <p class="empty">{children}</p>;

export const Notice = ({ tone, children }: Parent & { tone: Tone }) => (
  <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
    {children}
  </div>
);

export const Badge = ({ tone = "quiet", title, children }: Parent & { tone?: Tone; title?: string }) => (
  <span class={`badge ${tone}`} title={title}>
    {children}
  </span>
);

export function Heading({ over, title, children }: Parent & { over?: ComponentChildren; title: string }) {
  return (
    <div class="heading">
      {over && <p class="over">{over}</p>}
      <h1>{title}</h1>
      {children}
    </div>
  );
}

export function Card({ title, tools, children }: Parent & { title?: string; tools?: ComponentChildren }) {
  return (
    <section class="card">
      {(title || tools) && (
        <div class="tools">
          {title && <h2>{title}</h2>}
          {tools}
        </div>
      )}
      {children}
    </section>
  );
}

/** Draws an answer once it is there, and says why if there is none. An old one says since when. */
export function Loaded<T>({ live, children }: { live: Live<T>; children: (data: T) => ComponentChildren }) {
  if (live.data) {
    return (
      <>
        {live.failure && live.moment && <p class="stale">Stale since {clock(live.moment)}</p>}
        {children(live.data)}
      </>
    );
  }
  return (
    <p class={live.failure ? "empty failure" : "empty"} aria-busy={!live.failure}>
      {live.failure?.message ?? "Loading…"}
    </p>
  );
}

/** A column whose title begins with # holds numbers. */
export function Table({ columns, children }: Parent & { columns: string[] }) {
  const table = useRef<HTMLTableElement>(null);
  // On a phone the rows are stacked, and each cell shows its column's title.
  useLayoutEffect(() => {
    for (const cell of table.current?.querySelectorAll("td") ?? [])
      cell.dataset.title = columns[cell.cellIndex]?.replace(/^#/, "");
  });
  return (
    <div class="scroll">
      <table ref={table}>
        <thead>
          <tr>
            {columns.map((title) => (
              <th key={title} scope="col" class={title.startsWith("#") ? "number" : undefined}>
                {title.replace(/^#/, "")}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** Stays as the reader has left it. */
export function Fold({ name, open, summary, children }: Parent & { name: string; open?: boolean; summary: ComponentChildren }) {
  const [shown, setShown] = useRemembered(`fold ${name}`, !!open);
  return (
    <details class="block" open={shown} onToggle={(event) => setShown(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {children}
    </details>
  );
}

/** Leaves out the facts that have no value. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
