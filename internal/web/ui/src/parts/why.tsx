// What blocks waiting pods: the arithmetic, who holds what they need, and what would let them start.
import { type Api, useLive } from "../api";
import { amount, count, label, plural } from "../format";
import { link } from "../route";
import { Coming, Forecast } from "./forecast";
import { Badge, Card, Empty, Loaded } from "./layout";
import { ApplicationLink, NodeLink, QueueLink, When } from "./names";

function Arithmetic({ sum, origin }: { sum: Api["Arithmetic"]; origin?: string }) {
  const { resource, used, ahead, need, limit } = sum;
  const share = (value: number) => `${(100 * value) / (Math.max(used + ahead + need, limit) || 1)}%`;
  return (
    <div>
      <h3>{label(resource)}</h3>
      <div class="bar tall" aria-hidden="true">
        <i class="excess" style={{ width: share(used + ahead + need) }} />
        <i class="borrowed" style={{ width: share(used + ahead) }} />
        <i class="own" style={{ width: share(used) }} />
        <i class="mark" style={{ left: share(limit) }} />
      </div>
      <p>
        {amount(resource, used)} used {ahead > 0 && `+ ${amount(resource, ahead)} ahead `}+ <b>{amount(resource, need)} needed</b>{" "}
        &gt; {amount(resource, limit)} allowed {origin && <span class="dim">({origin})</span>}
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
  const { holders, resource = "", heldByOthers = 0 } = block;
  const most = Math.max(heldByOthers, ...holders.map((h) => h.amount));
  if (most <= 0) return null;
  return (
    <div>
      <h3>Who holds the {label(resource)}</h3>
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
            <span class="dim">Other applications</span>
            <b>{amount(resource, heldByOthers)}</b>
          </li>
        )}
      </ul>
    </div>
  );
}

function Block({ block, open }: { block: Api["Block"]; open: boolean }) {
  const { reason, example, obstacle } = block;
  return (
    <details class="block" open={open}>
      <summary>
        <Badge tone="warn">{reason.kind}</Badge> <b>{plural(block.pods, "pod")}</b> {reason.message}
      </summary>
      <p class="remedy">{block.remedy}</p>
      {obstacle && (
        <p class="obstacle">
          <b>{block.pods > 1 && example ? `Preemption, for ${example.name}:` : "Preemption:"}</b> {obstacle.message}{" "}
          {obstacle.until && (
            <span class="dim">
              (<When time={obstacle.until} />)
            </span>
          )}
        </p>
      )}
      <div class="columns">
        {reason.arithmetic && <Arithmetic sum={reason.arithmetic} origin={block.limitOrigin} />}
        {!!reason.nodes?.total && <Nodes nodes={reason.nodes} miss={block.nearestMiss} />}
        <Holders block={block} />
      </div>
      <p class="asides">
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
    </details>
  );
}

/** The subject is the route of a queue, an application or a pod. */
export function Why({ subject }: { subject: string[] }) {
  const live = useLive<Api["Why"]>([...subject, "why"]);
  return (
    <Card title="Why it waits">
      <Loaded live={live}>
        {({ blocks, summary, forecast }) => (
          <>
            {forecast && <Forecast forecast={forecast} />}
            {blocks.length ? blocks.map((block, i) => <Block key={i} block={block} open={i === 0} />) : <Empty>{summary}</Empty>}
          </>
        )}
      </Loaded>
    </Card>
  );
}
