// All that a page shows is decided by the URL's fragment, so that any view can be shared under any prefix.
import { useEffect, useState } from "preact/hooks";
import { address, type Query } from "./api";

export interface Route {
  path: string[];
  query: Record<string, string | undefined>;
  /** Tells apart the entries of the browser's history. */
  entry: number;
}

function read(): Route {
  if (!history.state?.entry) history.replaceState({ entry: Math.random() }, "");
  const { entry } = history.state;
  const [path = "", ...search] = location.hash.replace(/^#\/?/, "").split("?");
  const query = Object.fromEntries(new URLSearchParams(search.join("?")));
  try {
    return { path: path.split("/").filter(Boolean).map(decodeURIComponent), query, entry };
  } catch {
    return { path: [path], query, entry }; // A link that was cut within an escape names no page.
  }
}

let current = read();

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = () => {
      current = read();
      setRoute(current);
    };
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

export const currentEntry = () => current.entry;

/** Every link keeps the chosen pool. */
export const link = (path: string[], query: Query = {}) => `#/${address(path, { pool: current.query.pool, ...query })}`;

/** Changes parameters of the page that shows, and goes back to the start of its list. */
export function refine(change: Query) {
  history.replaceState(history.state, "", link(current.path, { ...current.query, offset: undefined, ...change }));
  dispatchEvent(new Event("hashchange"));
}
