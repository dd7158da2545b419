// The first page: how full the cluster is, and who fills it.
import type { Api } from "../api";
import { usePage } from "../context";
import { count } from "../format";
import { useLive } from "../live";
import { inPool } from "../parts/bar";
import { History } from "../parts/history";
import { Heading, Notice } from "../parts/layout";
import { Reservations } from "../parts/reservation";
import { Tree } from "../parts/tree";
import { link } from "../route";

export function QueuesPage() {
  const { cluster, query } = usePage();
  const root = useLive<Api["Queue"]>(["queues", "root"]);
  const sums = cluster.pools.find((pool) => pool.name === query.pool) ?? cluster;
  const queued = root.data ? inPool(root.data, query.pool) : sums;
  // Each is a title, a total, the part of that which the tree does not have, and a link.
  const totals: [string, number, number, string][] = [
    ["Nodes", sums.nodes, 0, link(["nodes"])],
    ["Applications", sums.applications, 0, link(["applications"])],
    ["Pods placed", sums.placedPods, sums.placedPods - queued.placedPods, link(["applications"], { state: "Running" })],
    ["Pods waiting", sums.waitingPods, sums.waitingPods - queued.waitingPods, link(["applications"], { state: "waiting" })],
  ];
  return (
    <>
      <Heading title="Queues" />
      {sums.nodes === 0 && (
        <Notice tone="warn">
          The {sums === cluster ? "cluster" : "pool"} has no nodes, so every share of it comes to nothing.
        </Notice>
      )}
      <div class="tiles">
        <div class="card totals">
          {totals.map(([title, total, outside, href]) => (
            <a key={title} href={href}>
              <b>{count(total)}</b> {title}
              {outside > 0 && `, ${count(outside)} in no queue`}
            </a>
          ))}
        </div>
        {root.data && <History queue={root.data} />}
      </div>
      <Reservations />
      <Tree top="root" />
    </>
  );
}
