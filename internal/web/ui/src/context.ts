import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Api } from "./api";
import type { Route } from "./route";

/** What every page is drawn from. */
export interface Page extends Route {
  cluster: Api["Cluster"];
}

export const PageContext = createContext<Page | undefined>(undefined);

export function usePage(): Page {
  const page = useContext(PageContext);
  if (!page) throw new Error("a part is drawn outside a page");
  return page;
}
