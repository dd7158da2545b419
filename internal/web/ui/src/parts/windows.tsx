// The times for which nodes are set aside. It shows nothing where none is open or to come.
import type { Api } from "../api";
import { usePage } from "../context";
import { count } from "../format";
import { useLive } from "../live";
import { Badge, Card, Table } from "./layout";
import { QueueLink } from "./names";

const clock = new Intl.DateTimeFormat(undefined, {
  weekday: "short",
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});

function Row({ entry }: { entry: Api["Window"] }) {
  const notes = [entry.weekly && "weekly", entry.evicts && "evicts"].filter(Boolean);
  return (
    <tr>
      <td class="name">
        {entry.name}
        <small>{notes.join(" · ")}</small>
      </td>
      <td>{entry.queue ? <QueueLink path={entry.queue} /> : "Maintenance"}</td>
      <td>
        <Badge tone={entry.state === "Open" ? "held" : entry.state === "Draining" ? "warn" : "quiet"}>{entry.state}</Badge>
      </td>
      <td>{clock.formatRange(new Date(entry.start), new Date(entry.end))}</td>
      <td class="number">{count(entry.nodes)}</td>
      <td class="number">{count(entry.others)}</td>
    </tr>
  );
}

export function Windows() {
  const { data } = useLive<Api["WindowList"]>(["windows"], { pool: usePage().query.pool });
  const coming = (data?.items ?? []).filter((entry) => entry.state !== "Over");
  if (!coming.length) return null;
  return (
    <Card title="Windows">
      <Table columns={["Window", "For", "State", "When", "#Nodes", "#Others' pods"]}>
        {coming.map((entry) => (
          <Row key={entry.name} entry={entry} />
        ))}
      </Table>
    </Card>
  );
}
