import type { Api } from "../api";
import { usePage } from "../context";
import { amounts, count, inOrder, of, plural } from "../format";
import { useLive } from "../live";
import { Meter } from "../parts/bar";
import { Pager, Search } from "../parts/controls";
import { Badge, Card, Empty, Heading, Loaded, Table } from "../parts/layout";
import { QueueLink } from "../parts/names";
import { link } from "../route";

function Limit({ limit }: { limit: Api["Limit"] }) {
  const figures = inOrder(Object.keys(limit.max)).map((name) => ({ name, used: of(limit.used, name), max: of(limit.max, name) }));
  if (limit.maxApplications) figures.push({ name: "applications", used: limit.runningApplications, max: limit.maxApplications });
  return (
    <div class="limit">
      <span>
        <QueueLink path={limit.queue} /> {limit.group && <Badge>group {limit.group}</Badge>}
        {limit.share && <Badge tone="warn">share reached</Badge>}
      </span>
      {figures.map((figure) => (
        <div key={figure.name}>
          <small>{figure.name}</small>
          <Meter {...figure} limit={limit.share ? "share" : "limit"} />
        </div>
      ))}
    </div>
  );
}

function Row({ user }: { user: Api["User"] }) {
  return (
    <tr>
      <td class="name">
        <a href={link(["applications"], { user: user.name })} data-row>
          {user.name}
        </a>
      </td>
      <td class="number">{count(user.applications)}</td>
      <td class="figure">{amounts(user.used)}</td>
      <td class="figure">{amounts(user.pending)}</td>
      <td class="rest">
        {user.limits.map((limit) => (
          <Limit key={`${limit.queue}/${limit.group}/${limit.share}`} limit={limit} />
        ))}
        {!user.limits.length && <span class="dim">None</span>}
      </td>
    </tr>
  );
}

export function UsersPage() {
  const { search, pool, offset } = usePage().query;
  const live = useLive<Api["UserList"]>(["users"], { search, pool, offset, limit: 50 });
  return (
    <>
      <Heading title="Users">
        <span class="dim">{live.data && plural(live.data.total, "user")}</span>
      </Heading>
      <Card tools={<Search label="Search users" />}>
        <Loaded live={live}>
          {(list) => (
            <>
              {list.items.length ? (
                <Table columns={["User", "#Apps", "Used", "Pending", pool ? "Limits, over all pools" : "Limits"]}>
                  {list.items.map((user) => (
                    <Row key={user.name} user={user} />
                  ))}
                </Table>
              ) : (
                <Empty>{search ? "No user matches." : "No user has an application in a queue."}</Empty>
              )}
              <Pager {...list} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
