// Whether what the page shows is current, and if not, which part is old and since when.
import { useEffect, useState } from "preact/hooks";
import type { Api } from "../api";
import { clock, entry } from "../format";
import { frame, type Live, outages, silence } from "../live";
import { Notice } from "./layout";

/** In milliseconds. The longest pause between two rounds is shorter. */
const patience = 12_000;

const titles = { why: "why it waits", history: "the charts", timeline: "the timeline", config: "the configuration" };

/** Routes alternate between a kind and a name, so this is the last kind. */
function titleOf(url: string): string {
  const parts = url.replace(/\?.*/, "").split("/");
  const kind = parts.findLast((_, i) => i % 2 === 0) ?? "";
  return entry(titles, kind) ?? (parts.length % 2 ? kind : `the ${kind.slice(0, -1)}`);
}

const retrying = (cause: string) => `${cause.charAt(0).toUpperCase()}${cause.slice(1).replace(/\.?$/, ".")} Trying again.`;

export interface Staleness {
  whole: boolean;
  text: string;
}

export function useStaleness({ data, moment, failure }: Live<Api["Cluster"]>): Staleness | undefined {
  const [silent, setSilent] = useState(false);
  useEffect(() => {
    const timer = setInterval(() => setSilent(silence() > patience), 1000);
    return () => clearInterval(timer);
  }, []);
  const whole = (cause: string) => ({ whole: true, text: moment ? `This page is from ${clock(moment)}. ${cause}` : cause });
  if (failure) return failure.status === 401 ? undefined : whole(retrying(failure.message));
  if (silent && silence() > patience) return whole("The scheduler is slow to answer.");
  if (data && Date.parse(data.time) - Date.parse(data.moment) > patience)
    return whole("The scheduler is too busy to give later figures.");
  const parts = outages().filter(([url]) => url !== frame);
  const said = parts.map(([url, part]) => `${titleOf(url)} (${part.moment ? `stale since ${clock(part.moment)}` : "missing"})`);
  const cause = parts[0]?.[1].failure?.message;
  return cause ? { whole: false, text: `Not current: ${said.join(", ")}. ${retrying(cause)}` } : undefined;
}

export function Pulse({ moment, staleness }: { moment: string; staleness?: Staleness }) {
  const stale = staleness?.whole ? `Stale since ${clock(moment)}` : "Partly stale";
  return (
    <span class={staleness ? "pulse bad" : "pulse good"} role="status" title={`The figures are from ${clock(moment)}.`}>
      {staleness ? stale : "Live"}
    </span>
  );
}

export const StaleNotice = ({ staleness }: { staleness?: Staleness }) =>
  staleness ? <Notice tone="bad">{staleness.text}</Notice> : null;
