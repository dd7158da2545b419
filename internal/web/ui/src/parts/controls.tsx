// Controls that keep their value in the URL.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Api, address, get } from "../api";
import { usePage } from "../context";
import { count, entry } from "../format";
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
  const apply = () => {
    clearTimeout(timer.current);
    refine({ search: field.current?.value.trim() });
  };
  const typed = () => {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(apply, 200);
  };
  return (
    <input
      ref={field}
      type="search"
      aria-label={label}
      placeholder={label}
      spellcheck={false}
      onInput={typed}
      onKeyDown={(event) => event.key === "Enter" && apply()}
    />
  );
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

/** A filter that applies on Enter, on leaving it, or on choosing one of the values that it suggests. */
export function Filter({ name, label, examples }: { name: string; label: string; examples?: string[] }) {
  const value = usePage().query[name] ?? "";
  const field = useRef<HTMLInputElement>(null);
  const [found, setFound] = useState<string[]>([]);
  useLayoutEffect(() => {
    if (field.current) field.current.value = value;
  }, [value]);
  const suggest = async () => {
    if (examples) return;
    const typed = field.current?.value;
    // The filter works without suggestions.
    const all = await get<Api["Suggestions"]>(address(["suggestions"], { search: typed })).catch(() => undefined);
    if (field.current?.value === typed) setFound(entry(all, name) ?? []);
  };
  return (
    <>
      <input
        ref={field}
        class={value ? "filter set" : "filter"}
        list={`${name}-values`}
        aria-label={label}
        placeholder={label}
        spellcheck={false}
        autocomplete="off"
        onFocus={suggest}
        onInput={suggest}
        onChange={(event) => refine({ [name]: event.currentTarget.value.trim() })}
      />
      <datalist id={`${name}-values`}>
        {(examples ?? found).map((option) => (
          <option key={option} value={option} />
        ))}
      </datalist>
    </>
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
