// The nodes as a heat map, and one node.
import { type Api, useLive } from "../api";
import { usePage } from "../context";
import { amount, count, label, namesIn, of, percent, plural } from "../format";
import { Meter } from "../parts/bar";
import { Choice, Pager, PoolChoice, Search } from "../parts/controls";
import { Badge, Card, Empty, Heading, Loaded, Table } from "../parts/layout";
import { Pods } from "../parts/pods";
import { Reservations } from "../parts/reservation";
import { Windows } from "../parts/windows";
import { link } from "../route";

type Node = Api["Node"];

/** Beyond this many, a node is a square without its name. */
const mostNamed = 120;

function Cell({ node, resource, named }: { node: Node; resource?: string; named: boolean }) {
  const names = namesIn(node.capacity);
  const share = (name: string) => percent(of(node.used, name), of(node.capacity, name));
  const heat = resource ? share(resource) : Math.max(0, ...names.map(share));
  const absent = !!resource && !names.includes(resource);
  const usage = (name: string) =>
    `${label(name)} ${amount(name, of(node.used, name))} of ${amount(name, of(node.capacity, name))}`;
  const notes = [node.cordoned && "cordoned", node.reserved && "reserved"].filter(Boolean);
  const text = [node.name, ...names.map(usage), ...notes].join("\n");
  return (
    <a
      class={["cell", absent ? "absent" : `heat${Math.min(5, Math.ceil(heat / 20))}`, ...notes].join(" ")}
      href={link(["nodes", node.name])}
      title={text}
      aria-label={text}
      data-row
    >
      {named && (
        <>
          <span>{node.name}</span>
          <b>{absent ? "–" : `${heat}%`}</b>
          <small>{[plural(node.pods, "pod"), ...notes].join(" · ")}</small>
        </>
      )}
    </a>
  );
}

function HeatMap({ nodes }: { nodes: Node[] }) {
  const { query, cluster } = usePage();
  const named = nodes.length <= mostNamed;
  return (
    <>
      {cluster.pools.map((pool) => {
        const members = nodes.filter((node) => node.pool === pool.name);
        return (
          members.length > 0 && (
            <div key={pool.name} class="pool">
              <h3>
                Pool {pool.name} · {plural(pool.nodes, "node")}
              </h3>
              <div class={named ? "heatmap named" : "heatmap"}>
                {members.map((node) => (
                  <Cell key={node.name} node={node} resource={query.resource} named={named} />
                ))}
              </div>
            </div>
          )
        );
      })}
    </>
  );
}

export function NodesPage() {
  const { query, cluster } = usePage();
  const { pool, search, offset } = query;
  const live = useLive<Api["NodeList"]>(["nodes"], { pool, search, offset, limit: 2000 });
  const resources = namesIn(...cluster.pools.map((p) => p.capacity)).map((name): [string, string] => [name, label(name)]);
  const tools = (
    <>
      <Search label="Search nodes" />
      <Choice name="resource" label="Resource" options={[["", "Fullest"], ...resources]} />
      <PoolChoice />
      <ul class="legend">
        {[0, 1, 2, 3, 4, 5].map((step) => (
          <li key={step} class={`heat${step}`}>
            {step ? `≤${20 * step}%` : "Idle"}
          </li>
        ))}
        <li class="reserved">Reserved</li>
        <li class="cordoned">Cordoned</li>
      </ul>
    </>
  );
  return (
    <>
      <Heading title="Nodes">
        <span class="dim">{plural(cluster.nodes, "node")}</span>
      </Heading>
      <Reservations />
      <Windows />
      <Card tools={tools}>
        <Loaded live={live}>
          {(list) => (
            <>
              <Pager {...list} />
              {list.items.length ? (
                <HeatMap nodes={list.items} />
              ) : (
                <Empty>{cluster.nodes ? "No node matches." : "The cluster has no nodes."}</Empty>
              )}
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}

function Devices({ devices }: { devices: Api["Device"][] }) {
  return (
    <Card title="Devices">
      <Table columns={["Device", "Used", "By"]}>
        {devices.map((device) => (
          <tr key={device.name}>
            <td>{device.name}</td>
            <td>
              <Meter name={device.resource} used={device.used} max={1} />
            </td>
            <td class="rest">
              {device.users.map((user) => (
                <div key={`${user.namespace}/${user.name}`}>
                  <span class="dim">{user.namespace}/</span>
                  {user.name} · {count(user.amount)} {user.held && <Badge tone="held">held</Badge>}
                  {user.claim && <Badge>claim without a pod</Badge>}
                </div>
              ))}
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}

export function NodePage({ name }: { name: string }) {
  const live = useLive<Node>(["nodes", name]);
  return (
    <>
      <Heading over={<a href={link(["nodes"])}>Nodes</a>} title={name}>
        {live.data && <Badge>pool {live.data.pool}</Badge>}
        {live.data?.cordoned && <Badge tone="bad">cordoned</Badge>}
        {live.data?.reserved && <Badge tone="held">reserved</Badge>}
      </Heading>
      <Loaded live={live}>
        {(node) => (
          <>
            <div class="tiles">
              {namesIn(node.capacity, node.used).map((resource) => (
                <div key={resource} class="card tile">
                  <h3>
                    {label(resource)} · {count(percent(of(node.used, resource), of(node.capacity, resource)))}%
                  </h3>
                  <Meter name={resource} used={of(node.used, resource)} max={of(node.capacity, resource)} />
                </div>
              ))}
            </div>
            {node.devices && <Devices devices={node.devices} />}
            <Pods owner={["nodes", name]} />
          </>
        )}
      </Loaded>
    </>
  );
}
