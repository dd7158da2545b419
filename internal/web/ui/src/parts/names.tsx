// Links to things, and the badges and times that stand beside them.
import type { Api } from "../api";
import { usePage } from "../context";
import { entry, sentence, span } from "../format";
import { link } from "../route";
import { Badge, type Tone } from "./layout";

export const QueueLink = ({ path }: { path?: string }) => (path ? <a href={link(["queues", path])}>{path}</a> : <>–</>);

export const UserLink = ({ name }: { name: string }) => <a href={link(["users"], { search: name })}>{name}</a>;

export function NodeLink({ name }: { name?: string }) {
  const { caller } = usePage().cluster;
  return name && caller.nodes ? <a href={link(["nodes", name])}>{name}</a> : <span>{name ?? "–"}</span>;
}

interface ApplicationProps {
  namespace: string;
  id: string;
  /** What to call it, if not by its ID. */
  title?: string;
  /** A time at which the run was under way, since an ID may be used again. */
  at?: string;
  /** Makes it the link that the keys j and k stop at. */
  row?: boolean;
}

export const ApplicationLink = ({ namespace, id, title, at, row }: ApplicationProps) => (
  <a href={link(["applications", namespace, id], { at })} data-row={row}>
    {title ?? id}
  </a>
);

/** Names a pod's application where it has one. */
export const OwnerLink = ({ pod, at }: { pod: Api["PodName"]; at?: string }) =>
  pod.application ? <ApplicationLink namespace={pod.namespace} id={pod.application} at={at} /> : <span>{pod.name}</span>;

export function GangBadge({ gangs = [] }: { gangs?: Api["Gang"][] }) {
  if (gangs.some((gang) => gang.state === "Broken")) return <Badge tone="bad">broken gang</Badge>;
  if (gangs.some((gang) => gang.lost && gang.state === "Formed" && gang.placed >= gang.minimum))
    return <Badge tone="good">mended gang</Badge>;
  return gangs.length ? <Badge tone="held">gang</Badge> : null;
}

const tones: Record<string, Tone> = {
  Running: "good",
  Formed: "good",
  Started: "good",
  Binding: "info",
  Held: "held",
  Promised: "warn",
  New: "warn",
  Accepted: "warn",
  Waiting: "warn",
  Forming: "warn",
  Claiming: "warn",
  Broken: "bad",
  Leaving: "bad",
  Failing: "bad",
  Failed: "bad",
  Rejected: "bad",
};

export const State = ({ state }: { state: string }) => <Badge tone={entry(tones, state)}>{state}</Badge>;

/** A past time as its distance from the server's clock, which the browser's may differ from. */
export function When({ time }: { time: string }) {
  const past = Date.parse(usePage().cluster.time) - Date.parse(time);
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {past < 1000 ? "just now" : `${span(past)} ago`}
    </time>
  );
}

export const ReasonLine = ({ reason }: { reason?: Api["Reason"] }) =>
  reason ? (
    <span class="reason" title={sentence(reason.message)}>
      <b>{reason.kind}</b> {sentence(reason.message)}
    </span>
  ) : null;
