// Resource-hours over time, and by queue, user, namespace or pool.
import { useState } from "preact/hooks";
import { type Api, address, download, type Failure } from "../api";
import { usePage } from "../context";
import { hours, hoursLabel, namesIn, of } from "../format";
import { useLive } from "../live";
import { Budgets } from "../parts/budgets";
import { Choice, Filter, Pager } from "../parts/controls";
import { Card, Empty, Heading, Loaded, Notice, Table } from "../parts/layout";
import { refine } from "../route";

type Report = Api["UsageReport"];
type Kind = "used" | "held" | "withheld" | "lost";

const dimensions: [string, string][] = [
  ["queue", "Queue"],
  ["user", "User"],
  ["namespace", "Namespace"],
  ["pool", "Pool"],
];
const kinds: [Kind, string][] = [
  ["used", "Used"],
  ["held", "Held"],
  ["withheld", "Withheld"],
  ["lost", "Lost"],
];
const pageSize = 50;

function Chart({ report, kind, name }: { report: Report; kind: Kind; name: string }) {
  const [pointed, setPointed] = useState<number>();
  const values = report.steps.map((step) => of(step[kind], name));
  const top = Math.max(...values);
  const step = pointed === undefined ? undefined : report.steps[pointed];
  return (
    <figure class="card chart">
      <figcaption>
        <span class="name">{hoursLabel(name)}</span>
        <span class="value">
          <b>{hours(of((step ?? report.total)[kind], name))}</b>{" "}
          {step ? step.name.slice(0, report.step === "month" ? 7 : 10) : "in all"}
        </span>
      </figcaption>
      <svg
        viewBox={`0 0 ${values.length} 100`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${hoursLabel(name)} by ${report.step}`}
        onPointerMove={(event) => setPointed(Math.floor((values.length * event.offsetX) / event.currentTarget.clientWidth))}
        onPointerLeave={() => setPointed(undefined)}
      >
        {values.map((value, i) => (
          <rect key={i} class="column" x={i + 0.1} width={0.8} y={100 - (96 * value) / top} height={(96 * value) / top} />
        ))}
      </svg>
      <div class="axis">
        <span>{report.from}</span>
        <span>{report.to}</span>
      </div>
    </figure>
  );
}

function Items({ report, kind, names }: { report: Report; kind: Kind; names: string[] }) {
  const offset = Number(usePage().query.offset) || 0;
  const weight = (row: Api["UsageRow"]) =>
    Math.max(0, ...names.map((name) => of(row[kind], name) / of(report.total[kind], name)));
  const rows = report.items.filter((row) => row[kind]).sort((a, b) => weight(b) - weight(a));
  const priced = report.priced && kind === "used";
  const title = dimensions.find(([by]) => by === report.by)?.[1] ?? report.by;
  const cost = priced ? [`#Cost ${report.currency ?? ""}`] : [];
  return (
    <>
      <Table columns={[title, ...names.map((name) => `#${hoursLabel(name)}`), ...cost]}>
        {[...rows.slice(offset, offset + pageSize), report.total].map((row, i) => (
          <tr key={i}>
            <td class="name">{row === report.total ? <b>Total</b> : row.name}</td>
            {names.map((name) => (
              <td key={name} class="number">
                {hours(of(row[kind], name))}
              </td>
            ))}
            {priced && <td class="number">{hours(row.cost ?? 0)}</td>}
          </tr>
        ))}
      </Table>
      <Pager total={rows.length} offset={offset} limit={pageSize} />
    </>
  );
}

function Day({ name, label, value }: { name: string; label: string; value?: string }) {
  // A field that is being typed in is left alone, since the page is drawn again every second.
  return (
    <input
      key={value}
      type="date"
      aria-label={label}
      defaultValue={value}
      onBlur={(event) => refine({ [name]: event.currentTarget.value })}
    />
  );
}

export function UsagePage() {
  const { by, from, to, queue, user, namespace, pool, kind: chosen } = usePage().query;
  const query = { by, from, to, queue, user, namespace, pool };
  const live = useLive<Report>(["usage"], query);
  const [failure, setFailure] = useState<Failure>();
  const kind = kinds.find(([name]) => name === chosen)?.[0] ?? "used";
  const names = namesIn(live.data?.total[kind]);
  const save = () =>
    download(address(["usage"], { ...query, format: "csv" }), "usage.csv").then(() => setFailure(undefined), setFailure);
  const tools = (
    <>
      <Choice name="by" label="By" options={dimensions} />
      <Choice name="kind" label="Hours" options={kinds} />
      <Day name="from" label="From" value={live.data?.from ?? from} />
      <Day name="to" label="To" value={live.data?.to ?? to} />
      <Filter name="queue" label="Queue" />
      <Filter name="user" label="User" />
    </>
  );
  return (
    <>
      <Heading title="Usage">
        <span class="dim">{live.data && `Days in ${live.data.timeZone}`}</span>
        <button type="button" onClick={save}>
          Download CSV
        </button>
      </Heading>
      {failure && <Notice tone="bad">{failure.message}</Notice>}
      {live.data?.partial && <Notice tone="info">This has only the namespaces in which you may list pods.</Notice>}
      <div class="tiles">
        {names.slice(0, 4).map((name) => live.data && <Chart key={name} report={live.data} kind={kind} name={name} />)}
      </div>
      <Card tools={tools}>
        <Loaded live={live}>
          {(report) =>
            names.length ? <Items report={report} kind={kind} names={names} /> : <Empty>There are no such hours.</Empty>
          }
        </Loaded>
      </Card>
      <Budgets queue={queue} />
    </>
  );
}
