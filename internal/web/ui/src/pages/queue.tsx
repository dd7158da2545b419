// One queue: its history, what waits in it, and its settings beside their effect.
import { type Api, useLive } from "../api";
import { amount, count, duration, entry, inOrder, label, namesIn, of } from "../format";
import { Bar, type Capacity, figuresOf } from "../parts/bar";
import { Budgets } from "../parts/budgets";
import { History } from "../parts/history";
import { Card, Empty, Facts, Heading, Loaded, Table } from "../parts/layout";
import { Orders } from "../parts/orders";
import { QueueBadges, Tree } from "../parts/tree";
import { Why } from "../parts/why";
import { link } from "../route";

function Setting({ name, effective, configured }: { name: string; effective?: number; configured?: Record<string, string> }) {
  const written = entry(configured, name) ?? entry(configured, "*");
  return (
    <td class="figure">
      {effective !== undefined && amount(name, effective)} <span class="dim">{written ? `set to ${written}` : "not set"}</span>
    </td>
  );
}

function Lending({ name, c }: { name: string; c: Capacity }) {
  const lendable = entry(c.lendable, name);
  const written = entry(c.configuredLendable, name) ?? entry(c.configuredLendable, "*");
  return (
    <>
      <td class="figure">
        {lendable === undefined ? <span class="dim">all</span> : amount(name, lendable)}{" "}
        {lendable !== undefined && written && <span class="dim">set to {written}</span>}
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

function Capacities({ queue }: { queue: Api["Queue"] }) {
  const pools: [string, Capacity][] = [["all", queue], ...Object.entries(queue.pools ?? {})];
  const rows = pools.flatMap(([pool, c]) => {
    const written = Object.keys({ ...c.configuredGuarantee, ...c.configuredMax }).filter((name) => name !== "*");
    return inOrder([...namesIn(c.max, c.guarantee, c.used, c.pending), ...written]).map((name) => ({ pool, c, name }));
  });
  if (!rows.length) return <Empty>There are no resources to share.</Empty>;
  const lends = !!(queue.lendable ?? queue.kept);
  const columns = [
    ...(queue.pools ? ["Pool"] : []),
    ...["Resource", "Usage", "#Used", "#Waiting", "Guarantee", "Max"],
    ...(lends ? ["Lends", "#Kept free"] : []),
    ...(queue.unevictable ? ["#Unevictable"] : []),
  ];
  return (
    <Table columns={columns}>
      {rows.map(({ pool, c, name }, i) => (
        <tr key={i}>
          {queue.pools && <td>{rows[i - 1]?.c !== c && (c === queue ? "All pools" : pool)}</td>}
          <td>{label(name)}</td>
          <td class="wide">
            <Bar {...figuresOf(c, name, queue.depth === 0)} />
          </td>
          <td class="number">{amount(name, of(c.used, name))}</td>
          <td class="number">{amount(name, of(c.pending, name))}</td>
          <Setting name={name} effective={entry(c.guarantee, name)} configured={c.configuredGuarantee} />
          <Setting name={name} effective={entry(c.max, name)} configured={c.configuredMax} />
          {lends && <Lending name={name} c={c} />}
          {queue.unevictable && <Unevictable name={name} c={c} />}
        </tr>
      ))}
    </Table>
  );
}

export function QueuePage({ path }: { path: string }) {
  const live = useLive<Api["Queue"]>(["queues", path]);
  const names = path.split(".");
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
        title={path}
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
                  "Running applications":
                    count(queue.runningApplications) +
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
            <Why subject={["queues", path]} />
          </>
        )}
      </Loaded>
    </>
  );
}
