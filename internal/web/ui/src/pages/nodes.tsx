// The nodes as a heat map, and one node.
import type { Api } from "../api";
import { usePage } from "../context";
import { amount, amounts, count, namesIn, of, percent, plural } from "../format";
import { useLive } from "../live";
import { Meter, occupied, usageOf } from "../parts/bar";
import { Choice, Filter, Pager, Search } from "../parts/controls";
import { Badge, Card, Empty, Heading, Loaded, Notice, Table } from "../parts/layout";
import { Pods } from "../parts/pods";
import { Reservations } from "../parts/reservation";
import { Windows } from "../parts/windows";
import { link, refine } from "../route";

type Node = Api["Node"];

/** Beyond this many, a node is a square without its name. */
const mostNamed = 120;

const isDevice = (name: string) => name.includes("/");

/** Rounds to 100 only if nothing is left. */
function fullness(node: Node, name: string): number {
  const [used, capacity] = [occupied(usageOf(node, name)), of(node.capacity, name)];
  return used < capacity ? Math.min(99, Math.max(percent(used, capacity), Math.sign(used))) : percent(used, capacity);
}

const notesOn = (node: Node) => [node.trouble, node.cordoned && "cordoned", node.reserved && "reserved"].filter(Boolean);

function Cell({ node, resource, named }: { node: Node; resource?: string; named: boolean }) {
  const names = namesIn(node.capacity);
  const heat = resource ? fullness(node, resource) : Math.max(0, ...names.map((name) => fullness(node, name)));
  const absent = !!resource && !names.includes(resource);
  const usage = (name: string) =>
    `${name} ${amount(name, occupied(usageOf(node, name)))} of ${amount(name, of(node.capacity, name))}`;
  const spare = namesIn(node.free).filter(isDevice);
  const notes = [...notesOn(node), ...spare.map((name) => `${amount(name, of(node.free, name))} ${name} free`)];
  const text = [node.name, ...names.map(usage), ...notes].join("\n");
  const fill = absent ? "absent" : `heat${heat >= 100 ? 6 : Math.ceil(heat / 20)}`;
  const marks = [
    node.trouble ? "troubled" : fill,
    node.cordoned && "cordoned",
    node.reserved && "reserved",
    spare.length > 0 && "spare",
  ];
  return (
    <a
      class={["cell", ...marks.filter(Boolean)].join(" ")}
      href={link(["nodes", node.name])}
      title={text}
      aria-label={text}
      data-row
    >
      {named && (
        <>
          <span>{node.name}</span>
          <b>{node.trouble ?? (absent ? "–" : `${heat}%`)}</b>
          <small>{[plural(node.placedPods, "pod"), ...notes.filter((note) => note !== node.trouble)].join(" · ")}</small>
        </>
      )}
    </a>
  );
}

function List({ nodes }: { nodes: Node[] }) {
  return (
    <Table columns={["Node", "Pool", "#Placed", "Free", "Capacity"]}>
      {nodes.map((node) => (
        <tr key={node.name}>
          <td class="name">
            <a href={link(["nodes", node.name])} data-row>
              {node.name}
            </a>
            <small>{notesOn(node).join(" · ")}</small>
          </td>
          <td>{node.pool}</td>
          <td class="number">{count(node.placedPods)}</td>
          <td class="name">{amounts(node.free)}</td>
          <td class="name">{amounts(node.capacity)}</td>
        </tr>
      ))}
    </Table>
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

const Legend = () => (
  <ul class="legend">
    {["Idle", "≤20%", "≤40%", "≤60%", "≤80%", "<100%", "Full"].map((title, step) => (
      <li key={title} class={`heat${step}`}>
        {title}
      </li>
    ))}
    <li class="spare">A device is free</li>
    <li class="reserved">Reserved</li>
    <li class="cordoned">Cordoned</li>
    <li class="troubled">Unreachable or not ready</li>
  </ul>
);

export function NodesPage() {
  const { query, cluster } = usePage();
  const { pool, search, free, mostFree, view, offset } = query;
  const live = useLive<Api["NodeList"]>(["nodes"], { pool, search, free, mostFree, offset, limit: view ? 100 : 2000 });
  const pools = cluster.pools.filter(({ name }) => !pool || name === pool);
  const nodes = pools.reduce((sum, p) => sum + p.nodes, 0);
  const names = namesIn(...pools.map((p) => p.capacity));
  const examples = names.map((name) => `${name}=${name === "memory" ? "16Gi" : 1}`);
  const views: [string, string][] = [
    ["", "Map"],
    ["list", "List"],
  ];
  const tools = (
    <>
      <Search label="Search nodes" />
      <Choice name="view" label="View" options={views} />
      <Filter name="free" label="Free room" examples={examples} />
      <select aria-label="Order" value={mostFree ?? ""} onChange={(event) => refine({ mostFree: event.currentTarget.value })}>
        <option value="">By name</option>
        {names.map((name) => (
          <option key={name} value={name}>
            Most free {name}
          </option>
        ))}
      </select>
      {!view && (
        <Choice
          name="resource"
          label="Resource"
          options={[["", "Fullest"], ...names.map((name): [string, string] => [name, name])]}
        />
      )}
      {!view && <Legend />}
    </>
  );
  const Nodes = view ? List : HeatMap;
  return (
    <>
      <Heading title="Nodes">
        <span class="dim">
          {plural(nodes, "node")}
          {pool && ` in pool ${pool}`}
        </span>
      </Heading>
      <Reservations />
      <Windows />
      <Card tools={tools}>
        <Loaded live={live}>
          {(list) => (
            <>
              <Pager {...list} />
              {list.items.length ? (
                <Nodes nodes={list.items} />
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
            <td class="wide">
              <Meter name={device.resource} used={device.used} promised={device.promised} max={1} limit="capacity" />
            </td>
            <td class="rest">
              {device.users.map((user) => (
                <div key={`${user.namespace}/${user.name}`}>
                  <span class="dim">{user.namespace}/</span>
                  {user.name} · {count(user.amount)} {user.held && <Badge tone="held">held</Badge>}
                  {user.promised && <Badge tone="warn">promised</Badge>}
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
        {live.data?.trouble && <Badge tone="bad">{live.data.trouble}</Badge>}
        {live.data?.cordoned && <Badge tone="bad">cordoned</Badge>}
        {live.data?.reserved && <Badge tone="held">reserved</Badge>}
      </Heading>
      <Loaded live={live}>
        {(node) => (
          <>
            {node.trouble && <Notice tone="bad">Kubernetes has marked this node {node.trouble}, so its room is not free.</Notice>}
            <div class="tiles">
              {namesIn(node.capacity, node.used).map((resource) => (
                <div key={resource} class="card tile">
                  <h3>
                    {resource} · {count(fullness(node, resource))}%
                  </h3>
                  <Meter {...usageOf(node, resource)} max={of(node.capacity, resource)} limit="capacity" />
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
