// Answers that keep themselves current. All that a page shows is asked for in one round, from one moment of the
// scheduler, and is drawn together.
import { useLayoutEffect, useState } from "preact/hooks";
import { type Api, address, ask, type Failure, type Query } from "./api";

export interface Live<T> {
  data?: T;
  /** The time of the moment that the data is from. */
  moment?: string;
  failure?: Failure;
}

export const frame = "cluster";
const mostTries = 3;

const readers = new Map<string, Set<() => void>>();
let answers = new Map<string, Live<unknown>>();
let timer: number | undefined;
let asking = false;
let wanted = false; // by a reader who has come during a round
let session = 0;
let answeredAt = performance.now();

/** An outage may pass, so the last answer stays through it. One that is gone or forbidden does not. */
export const isOutage = (failure?: Failure) =>
  !!failure && ([0, 200, 410, 429].includes(failure.status) || failure.status >= 500);

const failed = (url: string, failure: Failure): Live<unknown> => ({ ...(isOutage(failure) && answers.get(url)), failure });

async function readAll(urls: string[]): Promise<Map<string, Live<unknown>>> {
  try {
    const cluster = await ask<Api["Cluster"]>(frame);
    const { moment } = cluster.data;
    const read = (url: string) =>
      (url === frame ? Promise.resolve(cluster) : ask(url, cluster.id)).then(
        ({ data }) => ({ data, moment }),
        (failure: Failure) => failed(url, failure),
      );
    return new Map(await Promise.all(urls.map(async (url) => [url, await read(url)] as const)));
  } catch (failure) {
    return new Map(urls.map((url) => [url, failed(url, failure as Failure)]));
  }
}

/** A new leader does not have the last one's moment, so the round begins again. */
async function readAtOneMoment(urls: string[]) {
  for (let tries = 1; ; tries++) {
    const all = await readAll(urls);
    if (tries === mostTries || ![...all.values()].some(({ failure }) => failure?.status === 410)) return all;
  }
}

function schedule(wait: number) {
  clearTimeout(timer);
  timer = window.setTimeout(round, wait);
}

/** Rounds come every second while the tab shows, and less often if answers are slow. */
async function round() {
  if (document.hidden && !wanted) {
    answeredAt = performance.now();
    return schedule(500);
  }
  const [began, mine] = [performance.now(), session];
  asking = true;
  wanted = false;
  const all = await readAtOneMoment([...readers.keys()]);
  asking = false;
  if (mine === session) {
    answers = all;
    answeredAt = performance.now();
    for (const redraw of [...readers.values()].flatMap((set) => [...set])) redraw();
  }
  if (wanted) schedule(0);
  else if (all.get(frame)?.failure?.status !== 401) schedule(Math.min(10_000, Math.max(1000, 5 * (performance.now() - began))));
}

function follow(url: string, redraw: () => void) {
  const set = readers.get(url) ?? new Set();
  readers.set(url, set.add(redraw));
  if (set.size === 1) {
    wanted = true;
    if (!asking) schedule(0);
  }
  return () => {
    set.delete(redraw);
    if (!set.size) readers.delete(url);
  };
}

/** Returns the answer to this very address, and never that to an earlier one. */
export function useLive<T>(segments: string[], query: Query = {}): Live<T> {
  const url = address(segments, query);
  const [, setDrawn] = useState(0);
  useLayoutEffect(() => follow(url, () => setDrawn((drawn) => drawn + 1)), [url]);
  return (answers.get(url) ?? {}) as Live<T>;
}

/** The answers that an outage keeps old or missing, by address. */
export const outages = () => [...answers].filter(([url, { failure }]) => readers.has(url) && isOutage(failure));

/** How long a round has kept the page waiting, in milliseconds. */
export const silence = () => (asking ? performance.now() - answeredAt : 0);

export function forgetAnswers() {
  session++;
  answers = new Map();
}

/** Whether a part of the page is still without its answer. */
export const isLoading = () => !!document.querySelector("[aria-busy=true]");
