// The bar of used against guarantee and max, which is the same on every page.
import type { Api } from "../api";
import { amount, of } from "../format";

interface Figures {
  name: string;
  used: number;
  max: number;
  /** What the max is called here, if not that. */
  limit?: string;
  /** Without one, nothing counts as borrowed. */
  guarantee?: number;
  /** These three are parts of used. */
  held?: number;
  leaving?: number;
  promised?: number;
}

/** Promised room is still another pod's, or free. Without it, nothing counts twice. */
export const occupied = ({ used, promised = 0 }: Pick<Figures, "used" | "promised">) => used - promised;

function parts({ name, held, leaving }: Figures): string[] {
  return Object.entries({ held, leaving }).flatMap(([part, value]) => (value ? [`${amount(name, value)} ${part}`] : []));
}

export function standing(figures: Figures): string | undefined {
  const { name, guarantee } = figures;
  const over = occupied(figures) - (guarantee ?? 0);
  if (guarantee === undefined || name === "pods" || (!guarantee && !over)) return undefined;
  if (over > 0) return `borrowing ${amount(name, over)}; ${guarantee ? `guarantee ${amount(name, guarantee)}` : "no guarantee"}`;
  return `${over ? "below" : "at"} its guarantee of ${amount(name, guarantee)}`;
}

/** Its length is the max, or the usage where that is more. Promised room is a line beneath the room that it will take over. */
export function Bar(figures: Figures) {
  const { name, max, limit = "max", guarantee, held = 0, leaving = 0, promised = 0 } = figures;
  const used = occupied(figures);
  const length = Math.max(max, used, guarantee ?? 0, used - leaving + promised) || 1;
  const share = (value: number) => `${(100 * value) / length}%`;
  const text = [
    `${name}: ${amount(name, figures.used)} used`,
    ...parts(figures),
    promised > 0 && `${amount(name, promised)} promised`,
    standing(figures),
    `${limit} ${amount(name, max)}`,
  ]
    .filter(Boolean)
    .join(", ");
  return (
    <div class="bar" role="img" aria-label={text} title={text}>
      <i class="idle" style={{ width: share(guarantee ?? 0) }} />
      <i class="borrowed" style={{ width: share(used) }} />
      <i class="own" style={{ width: share(Math.min(used, guarantee ?? used)) }} />
      {used > max && <i class="excess" style={{ left: share(max), width: share(used - max) }} />}
      {held > 0 && <i class="holds" style={{ left: share(used - leaving - held), width: share(held) }} />}
      {leaving > 0 && <i class="leaving" style={{ left: share(used - leaving), width: share(leaving) }} />}
      {promised > 0 && <i class="promised" style={{ left: share(used - leaving), width: share(promised) }} />}
      {!!guarantee && <i class="mark" style={{ left: share(guarantee) }} />}
    </div>
  );
}

/** A bar with its figures, each of which says what it is. */
export function Meter(figures: Figures) {
  const { name, max, limit = "max", promised } = figures;
  return (
    <div class="meter">
      <div class="figures">
        <span>
          <b>{amount(name, occupied(figures))}</b> {promised ? `+ ${amount(name, promised)} promised` : "used"}
        </span>
        <span>
          {limit} {amount(name, max)}
        </span>
      </div>
      <Bar {...figures} />
      <small>{[standing(figures), ...parts(figures)].filter(Boolean).join(" · ")}</small>
    </div>
  );
}

export type Capacity = Api["Capacity"];

export const usageOf = (usage: Pick<Capacity, "used" | "held" | "leaving" | "promised">, name: string) => ({
  name,
  used: of(usage.used, name),
  held: of(usage.held, name),
  leaving: of(usage.leaving, name),
  promised: of(usage.promised, name),
});

/** Root owns the cluster, so it borrows nothing. */
export function figuresOf(capacity: Capacity, name: string, isRoot: boolean): Figures {
  return {
    ...usageOf(capacity, name),
    max: of(capacity.max, name),
    guarantee: isRoot ? undefined : of(capacity.guarantee, name),
  };
}

/** A queue's figures in the chosen pool, or in all. Where the cluster has one pool, the queue has only its own. */
export const inPool = (queue: Api["Queue"], pool?: string): Capacity => (pool && queue.pools?.[pool]) || queue;

export const Legend = () => (
  <ul class="legend">
    <li class="own">Within the guarantee</li>
    <li class="borrowed">Borrowed</li>
    <li class="idle">Guaranteed and idle</li>
    <li class="holds">Held</li>
    <li class="leaving">Leaving</li>
    <li class="promised">Promised</li>
    <li class="excess">Above the max</li>
  </ul>
);
