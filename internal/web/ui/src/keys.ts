// Shortcuts. Everything is also a link, a button or a field, in the order of the page.
import { isLoading } from "./live";
import { link } from "./route";

function step(by: number) {
  const rows = [...document.querySelectorAll<HTMLElement>("main [data-row]")];
  const here = document.activeElement?.closest("tr")?.querySelector("[data-row]") ?? document.activeElement;
  const at = rows.indexOf(here as HTMLElement);
  rows[at < 0 ? 0 : at + by]?.focus();
}

/** The search has just been applied, and the rows that show are yet to follow it. */
function stepOnceLoaded(field: HTMLElement) {
  requestAnimationFrame(() => {
    if (document.activeElement !== field) return;
    if (isLoading()) stepOnceLoaded(field);
    else step(1);
  });
}

/** Listens until the returned function is called. Digits go to the pages in their order. */
export function listenToKeys(pages: string[]): () => void {
  const listen = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement) {
      if (event.key === "Enter" && event.target.type === "search") {
        event.preventDefault();
        stepOnceLoaded(event.target);
      }
      return;
    }
    const page = pages[Number(event.key) - 1];
    if (page) location.assign(link([page]));
    else if (event.key === "/") document.querySelector<HTMLElement>("input[type=search]")?.focus();
    else if (event.key === "j") step(1);
    else if (event.key === "k") step(-1);
    else return;
    event.preventDefault();
  };
  addEventListener("keydown", listen);
  return () => removeEventListener("keydown", listen);
}
