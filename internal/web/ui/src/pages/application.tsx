// One application, and one of its pods.
import type { Api } from "../api";
import { usePage } from "../context";
import { amounts, clock, count, duration, hours, hoursLabel, namesIn, of, plural, podCounts } from "../format";
import { useLive } from "../live";
import { Bar } from "../parts/bar";
import { Badge, Card, Facts, Heading, Loaded, Table } from "../parts/layout";
import { QueueLink, State, UserLink, When } from "../parts/names";
import { Orders } from "../parts/orders";
import { Pods } from "../parts/pods";
import { Why } from "../parts/why";
import { link } from "../route";

function Gang({ gang }: { gang: Api["Gang"] }) {
  const tools = (
    <>
      <State state={gang.state} />
      <span class="dim">
        {gang.state === "Broken"
          ? "Has lost a member. If the replacement finds no room in time, the rest are evicted."
          : `Starts with ${count(gang.minimum)} members, or not at all.`}
      </span>
      {!!gang.lost && <Badge>has lost {plural(gang.lost, "member")}</Badge>}
      {gang.topology && <Badge>in one {gang.topology}</Badge>}
    </>
  );
  return (
    <Card title={`Gang ${gang.name ?? ""}`} tools={tools}>
      <Table columns={["Role", "Members", "#Placed", "#Held", "#Waiting", "#Minimum", "Each needs"]}>
        {gang.roles.map((role) => (
          <tr key={role.name}>
            <td>{role.name || (gang.roles.length > 1 ? "No role" : "All")}</td>
            <td class="wide">
              <Bar
                name="pods"
                used={role.placed + role.held}
                held={role.held}
                max={Math.max(role.minimum, role.placed + role.held + role.waiting)}
                limit="of"
              />
            </td>
            <td class="number">{count(role.placed)}</td>
            <td class="number">{count(role.held)}</td>
            <td class="number">{count(role.waiting)}</td>
            <td class="number">{count(role.minimum)}</td>
            <td class="figure">{amounts(role.request)}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}

function endedPods({ endedPods: ended }: Api["ApplicationDetail"]): string {
  return Object.entries(ended)
    .flatMap(([how, pods]) => (pods ? [`${count(pods)} ${how}`] : []))
    .join(", ");
}

function outcomeFacts({ ended, waitedSeconds, ranSeconds, hours: used }: Api["Outcome"]) {
  const spent = namesIn(used).filter((name) => name !== "pods");
  return {
    Ended: clock(ended),
    Waited: duration(waitedSeconds),
    Ran: duration(ranSeconds),
    "Resource-hours": spent.map((name) => `${hours(of(used, name))} ${hoursLabel(name)}`).join(" · ") || "–",
  };
}

const usageFacts = (app: Api["Application"]) => ({
  Pods: podCounts(app),
  Used: amounts(app.used),
  Held: app.held && amounts(app.held),
  Leaving: app.leaving && amounts(app.leaving),
  Promised: app.promised && amounts(app.promised),
  Unevictable: app.unevictable && amounts(app.unevictable),
  Pending: amounts(app.pending),
});

const Above = ({ namespace }: { namespace: string }) => (
  <>
    <a href={link(["applications"])}>Applications</a>
    <a href={link(["applications"], { namespace })}>{namespace}</a>
  </>
);

export function ApplicationPage({ namespace, id }: { namespace: string; id: string }) {
  const route = ["namespaces", namespace, "applications", id];
  const run = { at: usePage().query.at };
  const live = useLive<Api["ApplicationDetail"]>(route, run);
  return (
    <>
      <Heading over={<Above namespace={namespace} />} title={live.data?.id ?? id}>
        {live.data && <State state={live.data.state} />}
        {live.data?.recovery && <Badge tone="warn">recovery</Badge>}
      </Heading>
      <Loaded live={live}>
        {(app) => (
          <>
            <Card>
              <Facts
                facts={{
                  [app.workload?.kind ?? "Workload"]: app.workload?.name,
                  Queue: <QueueLink path={app.queue} />,
                  "Asked for": app.askedQueue,
                  User: <UserLink name={app.user} />,
                  Groups: app.groups?.join(", "),
                  ...(app.outcome ? outcomeFacts(app.outcome) : usageFacts(app)),
                  "Ended pods": endedPods(app),
                  Peak: amounts(app.peak),
                  Submitted: <When time={app.submitted} />,
                }}
              />
              {app.recovery && (
                <p class="obstacle">No queue takes these running pods. They are only counted here, and no other pod starts.</p>
              )}
              <ol class="course" aria-label="Changes of state">
                {app.states.map(({ state, time }, i) => (
                  <li key={i}>
                    {state} <When time={time} />
                  </li>
                ))}
              </ol>
            </Card>
            {!app.finished && <Orders namespace={namespace} application={app.id} />}
            {app.waitingPods > 0 && <Why subject={route} query={run} />}
            {app.gangs?.map((gang, i) => (
              <Gang key={i} gang={gang} />
            ))}
            {!app.finished && <Pods owner={route} query={run} />}
          </>
        )}
      </Loaded>
    </>
  );
}

export function PodPage({ namespace, name }: { namespace: string; name: string }) {
  return (
    <>
      <Heading over={<Above namespace={namespace} />} title={name}>
        <Badge>pod</Badge>
      </Heading>
      <Why subject={["namespaces", namespace, "pods", name]} />
    </>
  );
}
