// The boxes that pages are made of.
import type { ComponentChildren } from "preact";
import type { Live } from "../api";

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

/** Draws an answer once it is there, and says why if there is none. */
export function Loaded<T>({ live, children }: { live: Live<T>; children: (data: T) => ComponentChildren }) {
  if (live.data) return <>{children(live.data)}</>;
  return (
    <p class={live.failure ? "empty failure" : "empty"} aria-busy={!live.failure}>
      {live.failure?.message ?? "Loading…"}
    </p>
  );
}

/** A column whose title begins with # holds numbers. */
export function Table({ columns, children }: Parent & { columns: string[] }) {
  return (
    <div class="scroll">
      <table>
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
