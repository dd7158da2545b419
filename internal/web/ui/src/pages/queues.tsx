// The first page: how full the cluster is, and who fills it.
import { type Api, useLive } from "../api";
import { usePage } from "../context";
import { count } from "../format";
import { History } from "../parts/history";
import { Heading, Notice } from "../parts/layout";
import { Reservations } from "../parts/reservation";
import { Tree } from "../parts/tree";
import { link } from "../route";

export function QueuesPage() {
  const { cluster } = usePage();
  const root = useLive<Api["Queue"]>(["queues", "root"]);
  const totals: [string, number, string][] = [
    ["Nodes", cluster.nodes, link(["nodes"])],
    ["Applications", cluster.applications, link(["applications"])],
    ["Pods placed", cluster.placedPods, link(["applications"], { state: "Running" })],
    ["Pods waiting", cluster.waitingPods, link(["queues", "root"])],
  ];
  return (
    <>
      <Heading title="Queues" />
      {cluster.nodes === 0 && <Notice tone="warn">The cluster has no nodes, so every share of it comes to nothing.</Notice>}
      <div class="tiles">
        <div class="card totals">
          {totals.map(([title, total, href]) => (
            <a key={title} href={href}>
              <b>{count(total)}</b> {title}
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
