// A page of an application's or a node's pods.
import { type Api, useLive } from "../api";
import { usePage } from "../context";
import { amounts } from "../format";
import { link } from "../route";
import { Choice, Pager } from "./controls";
import { Badge, Card, Empty, Loaded, Table } from "./layout";
import { NodeLink, OwnerLink, ReasonLine, State, When } from "./names";

function Row({ pod, onNode }: { pod: Api["Pod"]; onNode: boolean }) {
  return (
    <tr>
      <td>
        {pod.state === "Waiting" ? (
          <a href={link(["pods", pod.namespace, pod.name])} data-row>
            {pod.name}
          </a>
        ) : (
          pod.name
        )}{" "}
        {pod.role && <Badge>{pod.role}</Badge>} {pod.backfilled && <Badge tone="held">backfilled</Badge>}{" "}
        {pod.unevictable && <Badge tone="info">unevictable</Badge>}{" "}
        {pod.foreign && <Badge>{pod.claim ? "claim without a pod" : "other scheduler"}</Badge>}
      </td>
      <td>{pod.nominated ? <Badge tone="held">Room kept for it</Badge> : <State state={pod.state} />}</td>
      <td class="figure">{amounts(pod.request)}</td>
      <td class="number">{pod.priority}</td>
      <td>
        <When time={pod.created} />
      </td>
      {onNode ? (
        <td>
          <span class="dim">{pod.namespace}/</span>
          <OwnerLink pod={pod} />
        </td>
      ) : (
        <td class="rest">{pod.reason && !pod.node ? <ReasonLine reason={pod.reason} /> : <NodeLink name={pod.node} />}</td>
      )}
    </tr>
  );
}

export function Pods({ owner }: { owner: string[] }) {
  const { state, offset } = usePage().query;
  const onNode = owner[0] === "nodes";
  const live = useLive<Api["PodList"]>([...owner, "pods"], { state, offset, limit: 50 });
  const states = ["Waiting", "Held", "Running", "Leaving"].map((name): [string, string] => [name, name]);
  return (
    <Card title="Pods" tools={!onNode && <Choice name="state" label="State" options={[["", "All"], ...states]} />}>
      <Loaded live={live}>
        {(list) => (
          <>
            {list.items.length ? (
              <Table
                columns={["Pod", "State", "Request", "#Priority", "Created", onNode ? "Application" : "Node, or why it waits"]}
              >
                {list.items.map((pod) => (
                  <Row key={pod.uid} pod={pod} onNode={onNode} />
                ))}
              </Table>
            ) : (
              <Empty>No pods.</Empty>
            )}
            <Pager {...list} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
