import type { Api } from "../api";
import { usePage } from "../context";
import { amounts, count } from "../format";
import { useLive } from "../live";
import { Filter, Pager, Search } from "../parts/controls";
import { Badge, Card, Empty, Heading, Loaded, Table } from "../parts/layout";
import { ApplicationLink, NodeLink, OwnerLink, QueueLink, ReasonLine, When } from "../parts/names";

function Row({ eviction }: { eviction: Api["Eviction"] }) {
  const { pod } = eviction;
  return (
    <tr>
      <td>
        <When time={eviction.time} />
      </td>
      <td class="name">
        {pod.name} {eviction.observed && <Badge title="Preemption only observes, so the pod was left alone.">observed</Badge>}
        {eviction.spared && <Badge title="The eviction was refused or called off.">spared</Badge>}
        <small>
          {pod.namespace}/
          {pod.application && <ApplicationLink namespace={pod.namespace} id={pod.application} at={eviction.time} row />}
        </small>
      </td>
      <td class="name">
        <QueueLink path={eviction.queue} />
        <small>
          <NodeLink name={eviction.node} />
        </small>
      </td>
      <td class="figure">{amounts(eviction.request)}</td>
      <td class="name">{eviction.for ? <OwnerLink pod={eviction.for} at={eviction.time} /> : "–"}</td>
      <td class="rest">
        <ReasonLine reason={eviction.reason} />
      </td>
    </tr>
  );
}

export function EvictionsPage() {
  const { namespace, queue, pool, search, offset } = usePage().query;
  const live = useLive<Api["EvictionList"]>(["evictions"], { namespace, queue, pool, search, offset, limit: 50 });
  const tools = (
    <>
      <Search label="Pod, application or node" />
      <Filter name="namespace" label="Namespace" />
      <Filter name="queue" label="Queue" />
    </>
  );
  return (
    <>
      <Heading title="Evictions">
        <span class="dim">{live.data && `${count(live.data.total)} recent`}</span>
      </Heading>
      <Card tools={tools}>
        <Loaded live={live}>
          {(list) => (
            <>
              {list.items.length ? (
                <Table columns={["When", "Pod", "Queue and node", "Request", "Made way for", "Cause"]}>
                  {list.items.map((e) => (
                    <Row key={`${e.time}/${e.pod.namespace}/${e.pod.name}`} eviction={e} />
                  ))}
                </Table>
              ) : (
                <Empty>
                  {namespace || queue || search || pool ? "No eviction matches." : "Nothing has been evicted lately."}
                </Empty>
              )}
              <Pager {...list} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
