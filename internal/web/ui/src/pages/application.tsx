// One application, and one of its pods.
import { type Api, useLive } from "../api";
import { amounts, count } from "../format";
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
      {gang.topology && <Badge>in one {gang.topology}</Badge>}
    </>
  );
  const roles = gang.roles.length ? gang.roles : [{ ...gang, name: "", request: {} }];
  return (
    <Card title={`Gang ${gang.name ?? ""}`} tools={tools}>
      <Table columns={["Role", "Members", "#Placed", "#Held", "#Minimum", "Each needs"]}>
        {roles.map((role) => (
          <tr key={role.name}>
            <td>{role.name || "All"}</td>
            <td class="wide">
              <Bar
                name="pods"
                used={role.placed + role.held}
                held={role.held}
                max={Math.max(role.minimum, role.placed + role.held)}
              />
            </td>
            <td class="number">{count(role.placed)}</td>
            <td class="number">{count(role.held)}</td>
            <td class="number">{count(role.minimum)}</td>
            <td class="figure">{amounts(role.request)}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}

const Above = ({ namespace }: { namespace: string }) => (
  <>
    <a href={link(["applications"])}>Applications</a>
    <a href={link(["applications"], { namespace })}>{namespace}</a>
  </>
);

export function ApplicationPage({ namespace, id }: { namespace: string; id: string }) {
  const route = ["namespaces", namespace, "applications", id];
  const live = useLive<Api["ApplicationDetail"]>(route);
  return (
    <>
      <Heading over={<Above namespace={namespace} />} title={id}>
        {live.data && <State state={live.data.state} />}
        {live.data?.recovery && <Badge tone="warn">recovery</Badge>}
      </Heading>
      <Loaded live={live}>
        {(app) => (
          <>
            <Card>
              <Facts
                facts={{
                  Queue: <QueueLink path={app.queue} />,
                  User: <UserLink name={app.user} />,
                  Groups: app.groups?.join(", "),
                  Pods: `${count(app.placedPods)} placed, ${count(app.waitingPods)} waiting`,
                  Uses: amounts(app.used),
                  Unevictable: app.unevictable && amounts(app.unevictable),
                  "Waits for": amounts(app.pending),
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
            {!app.finished && <Orders namespace={namespace} application={id} />}
            {app.waitingPods > 0 && <Why subject={route} />}
            {app.gangs?.map((gang, i) => (
              <Gang key={i} gang={gang} />
            ))}
            {!app.finished && <Pods owner={route} />}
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
