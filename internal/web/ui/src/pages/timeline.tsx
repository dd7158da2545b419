// The coming hours: when running work should end, and when waiting work should start, by queue.
import type { ComponentChildren } from "preact";
import type { Api } from "../api";
import { usePage } from "../context";
import { amounts, clock, plural, sentence } from "../format";
import { useLive } from "../live";
import { Budgets } from "../parts/budgets";
import { Choice, Filter, Pager } from "../parts/controls";
import { Badge, Card, Empty, Heading, Loaded } from "../parts/layout";
import { ApplicationLink, GangBadge, OwnerLink, QueueLink } from "../parts/names";

type Span = Api["Span"];
type Time = string | undefined;

const minute = 60_000;
/** How far the page may look, in minutes, each with the distance between its ticks. */
const reaches: [number, number][] = [
  [2, 0.5],
  [10, 2],
  [60, 15],
  [180, 60],
  [360, 60],
  [720, 180],
  [1440, 360],
  [4320, 1440],
  [10_080, 2880],
];
const choices: [string, string][] = [
  ["", "Fit"],
  ["60", "1 hour"],
  ["360", "6 hours"],
  ["1440", "1 day"],
  ["10080", "1 week"],
];

/** Lays times out from a little before now. */
class Scale {
  readonly from: number;
  readonly length: number;
  readonly step: number;

  constructor(
    readonly now: number,
    wanted: number,
  ) {
    const [reach, step] = reaches.find(([minutes]) => minutes >= wanted) ?? [10_080, 2880];
    this.from = now - 0.08 * reach * minute;
    this.length = 1.08 * reach * minute;
    this.step = step * minute;
  }

  /** A time that is not known is off the far end. */
  at = (time: Time | number) =>
    time === undefined ? 100 : Math.min(100, Math.max(0, (100 * (+new Date(time) - this.from)) / this.length));

  /** They fall on round local times. */
  ticks(): number[] {
    const offset = new Date(this.now).getTimezoneOffset() * minute;
    const first = Math.ceil((this.now - offset) / this.step) * this.step + offset;
    const all = Array.from({ length: 8 }, (_, i) => first + i * this.step);
    return all.filter((time) => this.at(time) > 20 && this.at(time) < 94);
  }
}

/** The minutes that show every start, and half of the ends. */
function fit({ items, reservations }: Api["Timeline"], now: number): number {
  const minutes = (times: Time[]) => times.flatMap((time) => (time ? [(Date.parse(time) - now) / minute] : []));
  const starts = minutes([
    ...items.flatMap((lane) => lane.waiting.map((span) => span.start)),
    ...reservations.map((r) => r.likely),
  ]);
  const ends = minutes(items.flatMap((lane) => lane.running.map((span) => span.end))).sort((a, b) => a - b);
  return 1.2 * Math.max(ends[ends.length >> 1] ?? (starts.length ? 0 : 60), ...starts);
}

function Stretch({ kind, scale, from, to }: { kind: string; scale: Scale; from: Time | number; to: Time }) {
  const [left, right] = [scale.at(from), scale.at(to)];
  if (left >= 100) return null;
  return <i class={right >= 100 ? `${kind} open` : kind} style={{ left: `${left}%`, width: `${Math.max(0, right - left)}%` }} />;
}

function Row({ name, about, when, children }: Record<"name" | "about" | "when" | "children", ComponentChildren>) {
  return (
    <li class="span">
      <div>
        {name}
        <small>{about}</small>
      </div>
      <div>
        <div class="track" aria-hidden="true">
          {children}
        </div>
        <small>{when}</small>
      </div>
    </li>
  );
}

function Name({ span }: { span: Span }) {
  const { namespace, application, workload, gangs } = span;
  if (!namespace || !application) return <span class="dim">Other work</span>;
  return (
    <>
      <ApplicationLink namespace={namespace} id={application} title={workload?.name} row /> <GangBadge gangs={gangs} />
    </>
  );
}

function ending({ end, declaredEnd }: Span): string {
  if (!end) return "no end is known";
  if (end === declaredEnd) return `ends by ${clock(end)}`;
  return `likely ends at ${clock(end)}${declaredEnd ? `, and by ${clock(declaredEnd)}` : ""}`;
}

function Running({ span, scale }: { span: Span; scale: Scale }) {
  const kind = span.application ? "own" : "other";
  const { start = scale.from, firstEnd, end, declaredEnd } = span;
  const first = firstEnd && (!end || clock(firstEnd) !== clock(end)) ? `; its first pod at ${clock(firstEnd)}` : "";
  return (
    <Row
      name={<Name span={span} />}
      about={`${plural(span.pods, "pod")} · ${amounts(span.request)}`}
      when={`Runs; ${ending(span)}${first}`}
    >
      {declaredEnd && <Stretch kind="whisker" scale={scale} from={start} to={declaredEnd} />}
      <Stretch kind={`${kind} thinning`} scale={scale} from={start} to={end} />
      <Stretch kind={kind} scale={scale} from={start} to={firstEnd} />
    </Row>
  );
}

function starting(span: Span): string {
  const together = span.application && (span.pods === 1 || span.gangs);
  if (span.start && !together) return `its first pod likely starts at ${clock(span.start)}`;
  if (span.start) return `likely starts at ${clock(span.start)}; ${ending(span)}`;
  return span.because ? `no start is known, because ${span.because}` : "no start is known";
}

function Waiting({ span, scale }: { span: Span; scale: Scale }) {
  const { start, end, reason } = span;
  const when = (
    <>
      <Badge tone="warn" title={reason && sentence(reason.message)}>
        {reason?.kind ?? "Waiting"}
      </Badge>{" "}
      {starting(span)}
    </>
  );
  return (
    <Row name={<Name span={span} />} about={`${plural(span.pods, "pod")} · ${amounts(span.request)}`} when={when}>
      <Stretch kind="wait" scale={scale} from={scale.now} to={start} />
      {start && <Stretch kind={end ? "planned" : "planned thinning"} scale={scale} from={start} to={end} />}
    </Row>
  );
}

function Reserved({ reservation, scale }: { reservation: Api["Reservation"]; scale: Scale }) {
  const { pod, room, nodes, quota, start, likely } = reservation;
  const until = [likely && likely !== start && `likely until ${clock(likely)}`, start && `promised by ${clock(start)}`].filter(
    Boolean,
  );
  const name = (
    <>
      <Badge tone="held">Reservation</Badge> for {pod ? <OwnerLink pod={pod} /> : "other work"}
    </>
  );
  return (
    <Row
      name={name}
      about={amounts(room)}
      when={`Gathers ${quota ? `quota of ${quota}` : plural(nodes, "node")}; ${until.join(", ") || "no end is known"}`}
    >
      <Stretch kind="holds" scale={scale} from={scale.now} to={likely ?? start} />
    </Row>
  );
}

function Window({ entry, scale }: { entry: Api["Window"]; scale: Scale }) {
  const about = `${plural(entry.nodes, "node")} for ${entry.queue ?? "maintenance"}`;
  return (
    <Row
      name={entry.name}
      about={about}
      when={`Drains from ${clock(entry.drains)}; open from ${clock(entry.start)} to ${clock(entry.end)}`}
    >
      <Stretch kind="aside-for thinning" scale={scale} from={entry.drains} to={entry.start} />
      <Stretch kind="aside-for" scale={scale} from={entry.start} to={entry.end} />
    </Row>
  );
}

function Lane({ title, children }: { title: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="lane">
      <h2>{title}</h2>
      <ul>{children}</ul>
    </section>
  );
}

function Chart({ timeline }: { timeline: Api["Timeline"] }) {
  const { query, cluster } = usePage();
  const now = Date.parse(cluster.moment);
  const scale = new Scale(now, Number(query.minutes) || fit(timeline, now));
  const { items, reservations, windows } = timeline;
  if (!items.length && !windows.length) return <Empty>Nothing runs or waits here.</Empty>;
  const keyOf = (span: Span) => `${span.namespace}/${span.application}`;
  return (
    <div class="timeline" style={{ "--now": `${scale.at(now)}%` }}>
      <div class="span ruler">
        <div />
        <div class="ticks">
          <b style={{ left: "var(--now)" }}>now</b>
          {scale.ticks().map((time) => (
            <span key={time} style={{ left: `${scale.at(time)}%` }}>
              {tick(time, scale.step)}
            </span>
          ))}
        </div>
      </div>
      {windows.length > 0 && (
        <Lane title="Windows">
          {windows.map((entry) => (
            <Window key={`${entry.name}/${entry.start}`} entry={entry} scale={scale} />
          ))}
        </Lane>
      )}
      {items.map((lane) => (
        <Lane key={lane.queue} title={<QueueLink path={lane.queue} />}>
          {lane.running.map((span) => (
            <Running key={`runs ${keyOf(span)}`} span={span} scale={scale} />
          ))}
          {reservations
            .filter((reservation) => reservation.queue === lane.queue)
            .map((reservation, i) => (
              <Reserved key={i} reservation={reservation} scale={scale} />
            ))}
          {lane.waiting.map((span) => (
            <Waiting key={`waits ${keyOf(span)}`} span={span} scale={scale} />
          ))}
        </Lane>
      ))}
    </div>
  );
}

function tick(time: number, step: number): string {
  const date = new Date(time);
  if (step >= 1440 * minute) return date.toLocaleDateString([], { weekday: "short", day: "numeric" });
  return date.toLocaleTimeString([], {
    hour: "2-digit",
    minute: "2-digit",
    second: step < minute ? "2-digit" : undefined,
    hourCycle: "h23",
  });
}

export function TimelinePage() {
  const { pool, queue, offset } = usePage().query;
  const live = useLive<Api["Timeline"]>(["timeline"], { pool, queue, offset, limit: 20 });
  const tools = (
    <>
      <Choice name="minutes" label="Looking ahead" options={choices} />
      <Filter name="queue" label="Queue" />
      <ul class="legend">
        <li class="own">Runs</li>
        <li class="other">Other work</li>
        <li class="holds">Reserved</li>
        <li class="planned">Likely run</li>
        <li class="aside-for">Window</li>
      </ul>
    </>
  );
  return (
    <>
      <Heading title="Timeline">
        <span class="dim">{pool && `Pool ${pool}`}</span>
      </Heading>
      <Card tools={tools}>
        <Loaded live={live}>
          {(timeline) => (
            <>
              <Chart timeline={timeline} />
              <Pager {...timeline} />
            </>
          )}
        </Loaded>
      </Card>
      <Budgets queue={queue} />
    </>
  );
}
