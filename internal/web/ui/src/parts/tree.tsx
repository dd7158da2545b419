// The tree of queues, a page at a time.
import type { Api } from "../api";
import { usePage } from "../context";
import { count, namesIn, plural } from "../format";
import { useLive } from "../live";
import { useRemembered } from "../memory";
import { link } from "../route";
import { figuresOf, inPool, Legend, Meter } from "./bar";
import { Choice, Pager, Search } from "./controls";
import { Badge, Card, Empty, Loaded, Table } from "./layout";

type Queue = Api["Queue"];

const pageSize = 100;

export const QueueBadges = ({ queue }: { queue: Queue }) => (
  <>
    {queue.stopped && <Badge tone="bad">stopped</Badge>}
    {queue.origin !== "managed" && <Badge tone={queue.origin === "draining" ? "warn" : "quiet"}>{queue.origin}</Badge>}
  </>
);

function Rows({ queues, top }: { queues: Queue[]; top: string }) {
  const { query } = usePage();
  const [folded, setFolded] = useRemembered<string[]>("folded queues", []);
  const capacity = (q: Queue) => inPool(q, query.pool);
  const names = namesIn(...queues.map(capacity).flatMap((c) => [c.max, c.used, c.guarantee])).filter((name) => name !== "pods");
  const paths = new Set(queues.map((q) => q.path));
  const parents = new Set(queues.map((q) => q.parent));
  const flat = !!query.search;
  const base = top.split(".").length - 1;
  const shown = flat ? queues : queues.filter((q) => !folded.some((path) => paths.has(path) && q.path.startsWith(`${path}.`)));
  return (
    <Table columns={["Queue", ...names, "#Apps", "#Placed", "#Held", "#Waiting"]}>
      {shown.map((q) => {
        const [c, open, foldable] = [capacity(q), !folded.includes(q.path), !flat && parents.has(q.path)];
        const waiting = c.waitingPods;
        return (
          <tr key={q.path}>
            <td>
              <div class="branch" style={{ "--depth": flat ? 0 : q.depth - base }}>
                {foldable && (
                  <button
                    type="button"
                    class="fold"
                    aria-label={`Queues in ${q.path}`}
                    aria-expanded={open}
                    onClick={() => setFolded(open ? [...folded, q.path] : folded.filter((path) => path !== q.path))}
                  />
                )}
                <a href={link(["queues", q.path])} title={q.path} data-row>
                  {!flat && q.parent && paths.has(q.parent) ? q.path.slice(q.parent.length + 1) : q.path}
                </a>
                <QueueBadges queue={q} />
                {q.children > 0 && !(foldable && open) && <Badge>{plural(q.children, "queue")}</Badge>}
              </div>
            </td>
            {names.map((name) => (
              <td key={name} class="wide">
                {c.closed && !c.used[name] ? (
                  <span class="dim">pool closed to it</span>
                ) : (
                  <Meter {...figuresOf(c, name, q.depth === 0)} />
                )}
              </td>
            ))}
            <td class="number">
              {count(c.runningApplications)}
              {!!q.maxApplications && c === q && <span class="dim"> / {count(q.maxApplications)}</span>}
            </td>
            <td class="number">{count(c.placedPods)}</td>
            <td class="number">{count(c.heldPods)}</td>
            <td class="number">
              {waiting ? (
                <a class="badge warn" href={link(["applications"], { queue: q.path, state: "waiting" })}>
                  {count(waiting)}
                </a>
              ) : (
                <span class="dim">0</span>
              )}
            </td>
          </tr>
        );
      })}
    </Table>
  );
}

/** A tree that is larger than a page starts with one level, and is walked by its links. */
export function Tree({ top }: { top: string }) {
  const { query, cluster } = usePage();
  const large = cluster.queues > pageSize;
  const depth = large && !query.levels && !query.search ? 1 : undefined;
  const live = useLive<Api["QueueList"]>(["queues"], {
    root: top,
    depth,
    search: query.search,
    offset: query.offset,
    limit: pageSize,
  });
  const tools = (
    <>
      <Search label="Search queues" />
      {large && (
        <Choice
          name="levels"
          label="Levels"
          options={[
            ["", "One level"],
            ["all", "All levels"],
          ]}
        />
      )}
      <Legend />
    </>
  );
  return (
    <Card tools={tools}>
      <Loaded live={live}>
        {(list) => (
          <>
            {list.items.length ? <Rows queues={list.items} top={top} /> : <Empty>No queue matches.</Empty>}
            <Pager {...list} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
