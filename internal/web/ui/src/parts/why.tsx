// What blocks waiting pods: the arithmetic, who holds what they need, and what would let them start.
import { useRef } from "preact/hooks";
import type { Api, Query } from "../api";
import { amount, count, plural, sentence } from "../format";
import { useLive } from "../live";
import { link } from "../route";
import { Coming, Forecast } from "./forecast";
import { Badge, Card, Fold, Loaded } from "./layout";
import { ApplicationLink, NodeLink, QueueLink } from "./names";

function Arithmetic({ sum, kind, origin }: { sum: Api["Arithmetic"]; kind: string; origin?: string }) {
  const { resource, used, ahead, need, limit } = sum;
  const [taken, allowed] = kind === "ResourceQuota" ? ["held", "left"] : ["used", "allowed"];
  const share = (value: number) => `${(100 * value) / (Math.max(used + ahead + need, limit) || 1)}%`;
  return (
    <div>
      <h3>{resource}</h3>
      <div class="bar tall" aria-hidden="true">
        <i class="excess" style={{ width: share(used + ahead + need) }} />
        <i class="borrowed" style={{ width: share(used + ahead) }} />
        <i class="own" style={{ width: share(used) }} />
        <i class="mark" style={{ left: share(limit) }} />
      </div>
      <p>
        {amount(resource, used)} {taken} {ahead > 0 && `+ ${amount(resource, ahead)} ahead `}+{" "}
        <b>{amount(resource, need)} needed</b> &gt; {amount(resource, limit)} {allowed}{" "}
        {origin && <span class="dim">({origin})</span>}
      </p>
    </div>
  );
}

function Nodes({ nodes, miss }: { nodes: Api["NodeCount"]; miss?: Api["NearestMiss"] }) {
  return (
    <div>
      <h3>What rules out the {plural(nodes.total, "node")}</h3>
      <ul class="ranking">
        {nodes.ruledOut.map(({ cause, nodes: n }) => (
          <li key={cause} style={{ "--share": n / (nodes.total || 1) }}>
            <span>{cause}</span>
            <b>{count(n)}</b>
          </li>
        ))}
      </ul>
      {miss && (
        <p>
          {miss.message} {miss.node && <NodeLink name={miss.node} />}
        </p>
      )}
    </div>
  );
}

function Holders({ block }: { block: Api["Block"] }) {
  const { holders, resource = "", heldByOthers = 0, heldInNoQueue = 0, apart = 0 } = block;
  const most = Math.max(heldByOthers, heldInNoQueue, apart, ...holders.map((h) => h.amount));
  if (most <= 0) return null;
  return (
    <div>
      <h3>
        Who holds the {resource} {block.scope}
      </h3>
      <ul class="ranking">
        {holders.map((h) => (
          <li key={`${h.namespace}/${h.application}`} style={{ "--share": h.amount / most }}>
            <span>
              <ApplicationLink namespace={h.namespace} id={h.application} /> <span class="dim">{`${h.user} in ${h.queue}`}</span>
            </span>
            <b>{amount(resource, h.amount)}</b>
          </li>
        ))}
        {heldByOthers > 0 && (
          <li style={{ "--share": heldByOthers / most }}>
            <span class="dim">Other work</span>
            <b>{amount(resource, heldByOthers)}</b>
          </li>
        )}
        {heldInNoQueue > 0 && (
          <li style={{ "--share": heldInNoQueue / most }}>
            <span class="dim">Other schedulers' pods, which are in no queue</span>
            <b>{amount(resource, heldInNoQueue)}</b>
          </li>
        )}
        {apart > 0 && (
          <li style={{ "--share": apart / most }}>
            <span class="dim">Counts too, and is not in the way</span>
            <b>{amount(resource, apart)}</b>
          </li>
        )}
      </ul>
    </div>
  );
}

function Waiters({ block }: { block: Api["Block"] }) {
  const { applications = [], pods } = block;
  const rest = applications.reduce((left, waiter) => left - waiter.pods, pods);
  return (
    <span>
      Waiting:{" "}
      {applications.map(({ namespace, application, pods: its }, i) => (
        <span key={`${namespace}/${application}`}>
          {i > 0 && ", "}
          <ApplicationLink namespace={namespace} id={application} /> ({count(its)})
        </span>
      ))}
      {rest > 0 && `, and ${plural(rest, "more pod")}`}
    </span>
  );
}

function Block({ block, open }: { block: Api["Block"]; open: boolean }) {
  const { reason, example, obstacle } = block;
  const summary = (
    <>
      <Badge tone="warn">{reason.kind}</Badge> <b>{plural(block.pods, "pod")}</b> {sentence(reason.message)}
    </>
  );
  return (
    <Fold name={block.id ?? ""} open={open} summary={summary}>
      <p class="remedy">{sentence(block.remedy)}</p>
      {obstacle && (
        <p class="obstacle">
          <b>{block.pods > 1 && example ? `Preemption, for ${example.name}:` : "Preemption:"}</b> {sentence(obstacle.message)}{" "}
          {obstacle.until && (
            <span class="dim">
              (<Coming time={obstacle.until} />)
            </span>
          )}
        </p>
      )}
      <div class="columns">
        {reason.arithmetic && <Arithmetic sum={reason.arithmetic} kind={reason.kind} origin={block.limitOrigin} />}
        {!!reason.nodes?.total && <Nodes nodes={reason.nodes} miss={block.nearestMiss} />}
        <Holders block={block} />
      </div>
      <p class="asides">
        <Waiters block={block} />
        {reason.start && (
          <span>
            {reason.kind === "RoomReserved" ? "The work ahead is likely to start" : "Promised a start"}{" "}
            <Coming time={reason.start} />
          </span>
        )}
        {reason.queue && (
          <span>
            Queue <QueueLink path={reason.queue} />
          </span>
        )}
        {example && (
          <span>
            Pod <a href={link(["pods", example.namespace, example.name])}>{example.name}</a>
          </span>
        )}
      </p>
    </Fold>
  );
}

/** Keeps the reasons in the order in which the reader has met them, though the server puts the largest first. */
function useSteadyOrder(blocks: Api["Block"][]): Api["Block"][] {
  const places = useRef(new Map<string | undefined, number>()).current;
  for (const { id } of blocks) if (!places.has(id)) places.set(id, places.size);
  return blocks.toSorted((a, b) => (places.get(a.id) ?? 0) - (places.get(b.id) ?? 0));
}

function Reasons({ why }: { why: Api["Why"] }) {
  const blocks = useSteadyOrder(why.blocks);
  const first = useRef<string | undefined>(undefined);
  first.current ??= blocks[0]?.id;
  return (
    <>
      <p class="aside">{why.summary}</p>
      {why.forecast && <Forecast forecast={why.forecast} />}
      {blocks.map((block) => (
        <Block key={block.id} block={block} open={block.id === first.current || blocks.length === 1} />
      ))}
    </>
  );
}

/** The subject is the route of a queue, an application or a pod. */
export function Why({ subject, query }: { subject: string[]; query?: Query }) {
  const live = useLive<Api["Why"]>([...subject, "why"], query);
  return (
    <Card title="Why it waits">
      <Loaded live={live}>{(why) => <Reasons why={why} />}</Loaded>
    </Card>
  );
}
