// How much of each budget is spent. It shows nothing where there is none.
import type { Api } from "../api";
import { count, hours, hoursLabel, percent } from "../format";
import { useLive } from "../live";
import { Badge, Card, Table } from "./layout";
import { QueueLink } from "./names";

function Row({ budget }: { budget: Api["Budget"] }) {
  const share = budget.hours > 0 ? percent(budget.spent, budget.hours) : 100;
  const spent = budget.spent >= budget.hours;
  return (
    <tr>
      <td class="name">
        <QueueLink path={budget.queue} />
        <small>{(budget.user && `user ${budget.user}`) || (budget.group && `group ${budget.group}`)}</small>
      </td>
      <td>{hoursLabel(budget.resource)}</td>
      <td>
        <Badge tone={spent ? "bad" : share >= 90 ? "warn" : "good"}>{spent ? "spent" : `${share}%`}</Badge>
      </td>
      <td class="number">{hours(budget.spent)}</td>
      <td class="number">{hours(budget.committed)}</td>
      <td class="number">
        {hours(budget.hours)} a {budget.period}
      </td>
      <td>{budget.renews}</td>
    </tr>
  );
}

export function Budgets({ queue }: { queue?: string }) {
  const { data } = useLive<Api["BudgetList"]>(["budgets"], { queue });
  if (!data?.total) return null;
  const more = data.total > data.items.length && (
    <span class="dim">
      The first {count(data.items.length)} of {count(data.total)}. <code>allot budgets</code> has all.
    </span>
  );
  return (
    <Card title="Budgets" tools={more}>
      <Table columns={["Queue", "Resource", "State", "#Spent", "#Committed", "#Budget", "Renews"]}>
        {data.items.map((budget, i) => (
          <Row key={i} budget={budget} />
        ))}
      </Table>
    </Card>
  );
}
