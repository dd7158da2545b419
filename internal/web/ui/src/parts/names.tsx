// Links to things, and the badges and times that stand beside them.
import type { Api } from "../api";
import { usePage } from "../context";
import { entry, span } from "../format";
import { link } from "../route";
import { Badge, type Tone } from "./layout";

export const QueueLink = ({ path }: { path?: string }) => (path ? <a href={link(["queues", path])}>{path}</a> : <>–</>);

export const UserLink = ({ name }: { name: string }) => <a href={link(["users"], { search: name })}>{name}</a>;

export function NodeLink({ name }: { name?: string }) {
  const { caller } = usePage().cluster;
  return name && caller.nodes ? <a href={link(["nodes", name])}>{name}</a> : <span>{name ?? "–"}</span>;
}

/** With row set, it is the link that the keys j and k stop at. */
export const ApplicationLink = ({ namespace, id, row }: { namespace: string; id: string; row?: boolean }) => (
  <a href={link(["applications", namespace, id])} data-row={row}>
    {id}
  </a>
);

/** Names a pod's application where it has one. */
export const OwnerLink = ({ pod }: { pod: Api["PodName"] }) =>
  pod.application ? <ApplicationLink namespace={pod.namespace} id={pod.application} /> : <span>{pod.name}</span>;

const tones: Record<string, Tone> = {
  Running: "good",
  Formed: "good",
  Started: "good",
  Binding: "info",
  Held: "held",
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

/** A time as its distance from the server's clock, which the browser's may differ from. */
export function When({ time }: { time: string }) {
  const past = Date.parse(usePage().cluster.time) - Date.parse(time);
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {past > -1500 ? `${span(past)} ago` : `in ${span(-past)}`}
    </time>
  );
}

export const ReasonLine = ({ reason }: { reason?: Api["Reason"] }) =>
  reason ? (
    <span class="reason" title={reason.message}>
      <b>{reason.kind}</b> {reason.message}
    </span>
  ) : null;
