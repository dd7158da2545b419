import type { Api } from "../api";
import { usePage } from "../context";
import { amounts, count, plural } from "../format";
import { useLive } from "../live";
import { Choice, Filter, Pager, Search } from "../parts/controls";
import { Start } from "../parts/forecast";
import { Badge, Card, Empty, Heading, Loaded, Table } from "../parts/layout";
import { ApplicationLink, GangBadge, QueueLink, ReasonLine, State, UserLink, When } from "../parts/names";

function Row({ app }: { app: Api["Application"] }) {
  return (
    <tr>
      <td class="name">
        <ApplicationLink namespace={app.namespace} id={app.id} title={app.workload?.name} at={app.finished} row />{" "}
        <GangBadge gangs={app.gangs} />
        <small>
          {[app.namespace, app.workload?.kind, app.workload && app.workload.name !== app.id && app.id]
            .filter(Boolean)
            .join(" · ")}
        </small>
      </td>
      <td>
        <State state={app.state} />
      </td>
      <td class="name">
        <QueueLink path={app.queue} />
        <small>
          <UserLink name={app.user} />
        </small>
      </td>
      <td class="number">
        {count(app.placedPods)}
        {app.heldPods > 0 && <small>{count(app.heldPods)} held</small>}
      </td>
      <td class="number">{app.waitingPods ? <Badge tone="warn">{count(app.waitingPods)}</Badge> : <span class="dim">0</span>}</td>
      <td class="figure">{amounts(app.used)}</td>
      <td>
        <When time={app.submitted} />
      </td>
      <td class="name">
        <Start forecast={app.forecast} />
      </td>
      <td class="rest">
        <ReasonLine reason={app.reason} />
        {!!app.reasons?.[1] && <small>Also {app.reasons.slice(1).join(", ")}</small>}
      </td>
    </tr>
  );
}

const states: [string, string][] = [
  ["active", "Active"],
  ["waiting", "Waiting"],
  ["Running", "Running"],
  ["finished", "Finished"],
  ["all", "All"],
];

export function ApplicationsPage() {
  const { query, cluster } = usePage();
  const { search, namespace, queue, user, reason, pool, offset, state = "active" } = query;
  const filters = { search, namespace, queue, user, reason, pool, state: state === "all" ? undefined : state };
  const live = useLive<Api["ApplicationList"]>(["applications"], { ...filters, offset, limit: 50 });
  const tools = (
    <>
      <Search label="Search applications" />
      <Choice name="state" label="State" options={states} />
      <Filter name="namespace" label="Namespace" />
      <Filter name="queue" label="Queue" />
      <Filter name="user" label="User" />
      <Filter name="reason" label="Reason" />
    </>
  );
  return (
    <>
      <Heading title="Applications">
        <span class="dim">
          {live.data && plural(live.data.total, "application")}
          {pool && ` in pool ${pool}`}
          {!cluster.caller.allNamespaces && " in the namespaces where you may list pods"}
        </span>
      </Heading>
      <Card tools={tools}>
        <Loaded live={live}>
          {(list) => (
            <>
              {list.items.length ? (
                <Table
                  columns={[
                    "Application",
                    "State",
                    "Queue and user",
                    "#Placed",
                    "#Waiting",
                    "Used",
                    "Submitted",
                    "Likely start",
                    "Why it waits",
                  ]}
                >
                  {list.items.map((app) => (
                    <Row key={`${app.namespace}/${app.id}/${app.finished}`} app={app} />
                  ))}
                </Table>
              ) : (
                <Empty>No application matches.</Empty>
              )}
              <Pager {...list} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
