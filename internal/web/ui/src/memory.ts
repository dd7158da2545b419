// What the reader has done to a page, so that Back finds it as it was left: how far it is scrolled, and what is folded.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isLoading } from "./live";
import { currentEntry } from "./route";

const remembered = new Map<string, unknown>();
const keyOf = (name: string) => `${currentEntry()} ${name}`;

/** Like useState, for as long as the page is in the history. */
export function useRemembered<T>(name: string, initial: T): [T, (value: T) => void] {
  const key = keyOf(name);
  const [, setChanges] = useState(0);
  if (!remembered.has(key)) remembered.set(key, initial);
  const set = (value: T) => {
    remembered.set(key, value);
    setChanges((changes) => changes + 1);
  };
  return [remembered.get(key) as T, set];
}

/** Scrolls a page to where it was left, at each drawing until it has all its parts. */
export function useScrollMemory(entry: number) {
  const goal = useRef<number | undefined>(undefined);
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    const note = () => goal.current === undefined && remembered.set(keyOf("scroll"), scrollY);
    goal.current = (remembered.get(keyOf("scroll")) as number | undefined) ?? 0;
    addEventListener("scroll", note);
    return () => removeEventListener("scroll", note);
  }, [entry]);
  useLayoutEffect(() => {
    if (goal.current === undefined) return;
    scrollTo(0, goal.current);
    if (!goal.current || !isLoading()) goal.current = undefined;
  });
}
