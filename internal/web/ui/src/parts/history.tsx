// A queue's recent usage: one chart for each resource.
import { useState } from "preact/hooks";
import type { Api } from "../api";
import { usePage } from "../context";
import { amount, namesIn, of, percent, span } from "../format";
import { useLive } from "../live";
import { type Capacity, inPool, occupied, usageOf } from "./bar";

const [width, height] = [300, 100];

interface Point {
  time: number;
  used: number;
  pending: number;
}

function Chart({ name, queue, depth, samples }: { name: string; queue: Capacity; depth: number; samples: Api["Sample"][] }) {
  const now = Date.parse(usePage().cluster.moment);
  const [pointer, setPointer] = useState<number>();
  const latest = { time: now, used: occupied(usageOf(queue, name)), pending: of(queue.pending, name) };
  const earlier = samples.map((s) => ({
    time: Date.parse(s.time),
    used: occupied(usageOf(s, name)),
    pending: of(s.pending, name),
  }));
  const points: Point[] = [...earlier.filter((p) => p.time < now), latest];
  const period = Math.max(10_000, now - (points[0]?.time ?? now));
  const [max, guarantee] = [of(queue.max, name), depth ? of(queue.guarantee, name) : 0];
  // A long backlog is cut off, lest it flatten what is used.
  const demand = Math.min(1.5 * max || Infinity, Math.max(...points.map((p) => p.used + p.pending)));
  const top = 1.08 * Math.max(guarantee, demand, depth ? 1 : max || 1, ...points.map((p) => p.used));
  const x = (time: number) => (width * (1 - (now - time) / period)).toFixed(1);
  const y = (value: number) => (height * (1 - Math.min(1, value / top))).toFixed(1);
  const steps = (value: (p: Point) => number) =>
    `M${x(points[0]?.time ?? now)} ${height}${points.map((p) => `H${x(p.time)}V${y(value(p))}`).join("")}`;
  const shown = (pointer !== undefined && points.findLast((p) => p.time <= now - (1 - pointer) * period)) || latest;
  return (
    <figure class="card chart">
      <figcaption>
        <span class="name">{name}</span>
        <span class="value">
          <b>{amount(name, shown.used)}</b> of max {amount(name, max)}
        </span>
        <span class="share">{percent(shown.used, max)}%</span>
      </figcaption>
      <svg
        viewBox={`0 0 ${width} ${height}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${name} over the last ${span(period)}`}
        onPointerMove={(event) => setPointer(event.offsetX / event.currentTarget.clientWidth)}
        onPointerLeave={() => setPointer(undefined)}
      >
        <path class="pending" d={`${steps((p) => p.used + p.pending)}V${height}Z`} />
        <path class="used" d={`${steps((p) => p.used)}V${height}Z`} />
        <path class="edge" d={steps((p) => p.used)} />
        {guarantee > 0 && <path class="rule guarantee" d={`M0 ${y(guarantee)}H${width}`} />}
        {max > 0 && max < top && <path class="rule" d={`M0 ${y(max)}H${width}`} />}
        {pointer !== undefined && <path class="rule" d={`M${pointer * width} 0V${height}`} />}
      </svg>
      <div class="axis">
        <span>{shown === latest ? `last ${span(period)}` : `${span(now - shown.time)} ago`}</span>
        {guarantee > 0 && <span class="guarantee">{amount(name, guarantee)} guaranteed</span>}
        <span class="pending">{amount(name, shown.pending)} pending</span>
      </div>
    </figure>
  );
}

export function History({ queue }: { queue: Api["Queue"] }) {
  const { pool } = usePage().query;
  const { data } = useLive<Api["History"]>(["queues", queue.path, "history"], { pool });
  const capacity = inPool(queue, pool);
  const names = namesIn(capacity.max, capacity.used, capacity.pending).filter((name) => name !== "pods");
  return (
    <>
      {names.slice(0, 4).map((name) => (
        <Chart key={name} name={name} queue={capacity} depth={queue.depth} samples={data?.samples ?? []} />
      ))}
    </>
  );
}
