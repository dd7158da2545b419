// A page of an application's or a node's pods, with the members of gangs that do not exist yet.
import type { Api, Query } from "../api";
import { usePage } from "../context";
import { amounts, plural } from "../format";
import { useLive } from "../live";
import { link } from "../route";
import { Choice, Pager } from "./controls";
import { Badge, Card, Empty, Loaded, Table } from "./layout";
import { NodeLink, OwnerLink, ReasonLine, State, When } from "./names";

function Name({ pod }: { pod: Api["Pod"] }) {
  if (pod.standsFor) return <i class="dim">{pod.standsFor > 1 ? plural(pod.standsFor, "member") : "A member"} to come</i>;
  return pod.state === "Waiting" || pod.state === "Promised" ? (
    <a href={link(["pods", pod.namespace, pod.name])} data-row>
      {pod.name}
    </a>
  ) : (
    <span>{pod.name}</span>
  );
}

function Row({ pod, onNode }: { pod: Api["Pod"]; onNode: boolean }) {
  return (
    <tr>
      <td class="name">
        <Name pod={pod} /> {pod.role && <Badge>{pod.role}</Badge>} {pod.backfilled && <Badge tone="held">backfilled</Badge>}{" "}
        {pod.unevictable && <Badge tone="info">unevictable</Badge>}{" "}
        {pod.foreign && !pod.replacement && <Badge>{pod.claim ? "claim without a pod" : "other scheduler"}</Badge>}
      </td>
      <td>{pod.nominated || pod.replacement ? <Badge tone="held">Room kept for it</Badge> : <State state={pod.state} />}</td>
      <td class="figure">
        {amounts(pod.request)}
        {(pod.standsFor ?? 0) > 1 && " each"}
      </td>
      <td class="number">{pod.priority}</td>
      <td>{!pod.standsFor && <When time={pod.created} />}</td>
      {onNode ? (
        <td class="name">
          <span class="dim">{pod.namespace}/</span>
          <OwnerLink pod={pod} />
        </td>
      ) : (
        <td class="rest">
          {pod.node && <NodeLink name={pod.node} />}
          <ReasonLine reason={pod.reason} />
        </td>
      )}
    </tr>
  );
}

const states = ["Waiting", "Promised", "Held", "Running", "Leaving"].map((name): [string, string] => [name, name]);

export function Pods({ owner, query }: { owner: string[]; query?: Query }) {
  const { state, offset } = usePage().query;
  const onNode = owner[0] === "nodes";
  const live = useLive<Api["PodList"]>([...owner, "pods"], { ...query, standIns: "true", state, offset, limit: 50 });
  const columns = ["Pod", "State", "Request", "#Priority", "Created", onNode ? "Application" : "Node, or why it waits"];
  return (
    <Card title="Pods" tools={!onNode && <Choice name="state" label="State" options={[["", "All"], ...states]} />}>
      <Loaded live={live}>
        {({ items, hidden, ...paging }) => (
          <>
            {items.length > 0 && (
              <Table columns={columns}>
                {items.map((pod, i) => (
                  <Row key={pod.uid || i} pod={pod} onNode={onNode} />
                ))}
              </Table>
            )}
            {hidden && (
              <p class="aside">
                {plural(hidden.pods, "pod")} in namespaces that you may not see: {amounts(hidden.used)}
              </p>
            )}
            {!items.length && !hidden && <Empty>{state ? `No pod is ${state}.` : "No pods."}</Empty>}
            <Pager {...paging} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
