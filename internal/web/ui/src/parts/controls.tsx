// Controls that keep their value in the URL.
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { usePage } from "../context";
import { count } from "../format";
import { refine } from "../route";

export function Search({ label }: { label: string }) {
  const value = usePage().query.search ?? "";
  const field = useRef<HTMLInputElement>(null);
  const timer = useRef<number>();
  // The URL follows the typing late, and must not overwrite it.
  useLayoutEffect(() => {
    if (field.current && field.current !== document.activeElement) field.current.value = value;
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);
  const typed = () => {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => refine({ search: field.current?.value.trim() }), 200);
  };
  return <input ref={field} type="search" aria-label={label} placeholder={label} spellcheck={false} onInput={typed} />;
}

/** A choice among pairs of a value and its title. The first is the default. */
export function Choice({ name, label, options }: { name: string; label: string; options: [string, string][] }) {
  const value = usePage().query[name] ?? options[0]?.[0];
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(([option, title], i) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => refine({ [name]: i ? option : undefined })}
        >
          {title}
        </button>
      ))}
    </fieldset>
  );
}

export function PoolChoice() {
  const { pools } = usePage().cluster;
  if (pools.length < 2) return null;
  return (
    <Choice name="pool" label="Pool" options={[["", "All pools"], ...pools.map(({ name }): [string, string] => [name, name])]} />
  );
}

/** A filter on an exact name, which applies on Enter or on leaving it. */
export function Filter({ name, label }: { name: string; label: string }) {
  const value = usePage().query[name] ?? "";
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (field.current) field.current.value = value;
  }, [value]);
  return (
    <input
      ref={field}
      class={value ? "filter set" : "filter"}
      aria-label={label}
      placeholder={label}
      spellcheck={false}
      onChange={(event) => refine({ [name]: event.currentTarget.value.trim() })}
    />
  );
}

export function Pager({ total, offset, limit }: { total: number; offset: number; limit: number }) {
  if (offset === 0 && total <= limit) return null;
  const last = Math.max(0, Math.ceil(total / limit) - 1) * limit;
  return (
    <div class="pager">
      <span>
        {offset < total ? `${count(offset + 1)}–${count(Math.min(total, offset + limit))}` : "None"} of {count(total)}
      </span>
      <button
        type="button"
        disabled={offset === 0}
        onClick={() => refine({ offset: Math.min(last, Math.max(0, offset - limit)) || undefined })}
      >
        Previous
      </button>
      <button type="button" disabled={offset + limit >= total} onClick={() => refine({ offset: offset + limit })}>
        Next
      </button>
    </div>
  );
}
