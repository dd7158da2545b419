// One queue: its history, what waits in it, and its settings beside their effect.
import type { Api } from "../api";
import { usePage } from "../context";
import { amount, count, duration, entry, inOrder, namesIn, of, podCounts } from "../format";
import { useLive } from "../live";
import { type Capacity, figuresOf, inPool, Meter } from "../parts/bar";
import { Budgets } from "../parts/budgets";
import { History } from "../parts/history";
import { Card, Empty, Facts, Heading, Loaded, Table } from "../parts/layout";
import { Orders } from "../parts/orders";
import { QueueBadges, Tree } from "../parts/tree";
import { Why } from "../parts/why";
import { link } from "../route";

/** Without `configured` it is a sum over pools, which no one setting gives. */
function Setting({ name, effective, configured }: { name: string; effective?: number; configured?: Record<string, string> }) {
  const written = entry(configured, name) ?? entry(configured, "*");
  const note = written ? `set to ${written}` : "not set";
  return (
    <td class="figure">
      {effective !== undefined && amount(name, effective)} <span class="dim">{configured && note}</span>
    </td>
  );
}

function Lending({ name, c, isSum }: { name: string; c: Capacity; isSum: boolean }) {
  const lendable = entry(c.lendable, name);
  const written = entry(c.configuredLendable, name) ?? entry(c.configuredLendable, "*");
  return (
    <>
      <td class="figure">
        {lendable === undefined ? <span class="dim">all</span> : amount(name, lendable)}{" "}
        {lendable !== undefined && written && !isSum && <span class="dim">set to {written}</span>}
      </td>
      <td class="number">{amount(name, of(c.kept, name))}</td>
    </>
  );
}

function Unevictable({ name, c }: { name: string; c: Capacity }) {
  const guarantee = of(c.guarantee, name);
  return (
    <td class="number">
      {amount(name, of(c.unevictable, name))} {guarantee > 0 && <span class="dim">of {amount(name, guarantee)}</span>}
    </td>
  );
}

function Resources({ c, isRoot, isSum }: { c: Capacity; isRoot: boolean; isSum: boolean }) {
  const written = isSum ? [] : Object.keys({ ...c.configuredGuarantee, ...c.configuredMax }).filter((name) => name !== "*");
  const names = inOrder([...namesIn(c.max, c.guarantee, c.used, c.pending), ...written]);
  if (!names.length) return c.closed ? null : <Empty>There are no resources to share.</Empty>;
  const lends = !!(c.lendable ?? c.kept);
  const setting = (configured: Record<string, string> = {}) => (isSum ? undefined : configured);
  const columns = [
    ...["Resource", "Usage", "#Pending", "Guarantee", "Max"],
    ...(lends ? ["Lends", "#Kept free"] : []),
    ...(c.unevictable ? ["#Unevictable"] : []),
  ];
  return (
    <Table columns={columns}>
      {names.map((name) => (
        <tr key={name}>
          <td class="resource">{name}</td>
          <td class="rest">
            <Meter {...figuresOf(c, name, isRoot)} />
          </td>
          <td class="number">{amount(name, of(c.pending, name))}</td>
          <Setting name={name} effective={entry(c.guarantee, name)} configured={setting(c.configuredGuarantee)} />
          <Setting name={name} effective={entry(c.max, name)} configured={setting(c.configuredMax)} />
          {lends && <Lending name={name} c={c} isSum={isSum} />}
          {c.unevictable && <Unevictable name={name} c={c} />}
        </tr>
      ))}
    </Table>
  );
}

function Capacities({ queue }: { queue: Api["Queue"] }) {
  const { pool } = usePage().query;
  const isRoot = queue.depth === 0;
  if (!queue.pools) return <Resources c={queue} isRoot={isRoot} isSum={false} />;
  const pools = Object.entries(queue.pools).filter(([name]) => !pool || name === pool);
  return (
    <>
      {!pool && (
        <section class="in-pool" aria-label="All pools">
          <h3>All pools</h3>
          <Resources c={queue} isRoot={isRoot} isSum />
        </section>
      )}
      {pools.map(([name, c]) => (
        <section key={name} class="in-pool" aria-label={`Pool ${name}`}>
          <h3>
            Pool {name}
            {c.closed && " is closed to this queue"}
          </h3>
          <Resources c={c} isRoot={isRoot} isSum={false} />
        </section>
      ))}
    </>
  );
}

export function QueuePage({ path }: { path: string }) {
  const live = useLive<Api["Queue"]>(["queues", path]);
  const { pool } = usePage().query;
  const names = (live.data?.path ?? path).split(".");
  const above = names.slice(0, -1).map((name, i) => (
    <a key={i} href={link(["queues", names.slice(0, i + 1).join(".")])}>
      {name}
    </a>
  ));
  return (
    <>
      <Heading
        over={[
          <a key="top" href={link(["queues"])}>
            Queues
          </a>,
          above,
        ]}
        title={names.join(".")}
      >
        {live.data && <QueueBadges queue={live.data} />}
        <a class="button" href={link(["applications"], { queue: path })}>
          Applications
        </a>
        <a class="button" href={link(["evictions"], { queue: path })}>
          Evictions
        </a>
      </Heading>
      <Loaded live={live}>
        {(queue) => (
          <>
            <div class="tiles">
              <History queue={queue} />
            </div>
            <Card title="Capacity">
              <Capacities queue={queue} />
              <Facts
                facts={{
                  Pods: podCounts(inPool(queue, pool)),
                  "Running applications":
                    count(inPool(queue, pool).runningApplications) +
                    (queue.maxApplications ? ` of at most ${count(queue.maxApplications)}` : ""),
                  "Minimum runtime": queue.minRuntimeSeconds && duration(queue.minRuntimeSeconds),
                  "Max gang time-out": duration(queue.maxGangTimeoutSeconds),
                  ...queue.properties,
                }}
              />
            </Card>
            <Orders queue={queue.path} />
            <Budgets queue={queue.path} />
            {queue.children > 0 && <Tree top={queue.path} />}
            <Why subject={["queues", queue.path]} query={{ pool }} />
          </>
        )}
      </Loaded>
    </>
  );
}
