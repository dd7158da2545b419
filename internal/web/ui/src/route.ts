// All that a page shows is decided by the URL's fragment, so that any view can be shared under any prefix.
import { useEffect, useState } from "preact/hooks";
import { address, type Query } from "./api";

export interface Route {
  path: string[];
  query: Record<string, string | undefined>;
}

function current(): Route {
  const [path = "", ...search] = location.hash.replace(/^#\/?/, "").split("?");
  const query = Object.fromEntries(new URLSearchParams(search.join("?")));
  try {
    return { path: path.split("/").filter(Boolean).map(decodeURIComponent), query };
  } catch {
    return { path: [path], query }; // A link that was cut within an escape names no page.
  }
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = () => setRoute(current());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

export const link = (path: string[], query: Query = {}) => `#/${address(path, query)}`;

/** Changes parameters of the page that shows, and goes back to the start of its list. */
export function refine(change: Query) {
  const { path, query } = current();
  location.replace(link(path, { ...query, offset: undefined, ...change }));
}
