// The bar of used against guarantee and max, which is the same on every page.
import type { Api } from "../api";
import { amount, label, of } from "../format";

interface Figures {
  name: string;
  used: number;
  max: number;
  /** Without one, nothing counts as borrowed. */
  guarantee?: number;
  held?: number;
}

/** Its length is the max, or the usage where that is more. */
export function Bar({ name, used, max, guarantee, held = 0 }: Figures) {
  const length = Math.max(max, used, guarantee ?? 0) || 1;
  const share = (value: number) => `${(100 * value) / length}%`;
  const own = Math.min(used, guarantee ?? used);
  const text = [
    `${label(name)}: ${amount(name, used)} used`,
    held > 0 && `${amount(name, held)} of it held`,
    guarantee !== undefined && `${amount(name, guarantee)} guaranteed`,
    `max ${amount(name, max)}`,
  ]
    .filter(Boolean)
    .join(", ");
  return (
    <div class="bar" role="img" aria-label={text} title={text}>
      <i class="idle" style={{ width: share(guarantee ?? 0) }} />
      <i class="borrowed" style={{ width: share(used) }} />
      <i class="own" style={{ width: share(own) }} />
      {held > 0 && <i class="holds" style={{ left: share(used - held), width: share(held) }} />}
      {used > max && <i class="excess" style={{ left: share(max), width: share(used - max) }} />}
      {!!guarantee && <i class="mark" style={{ left: share(guarantee) }} />}
    </div>
  );
}

/** A bar with its figures. */
export function Meter(figures: Figures) {
  const { name, used, max, guarantee } = figures;
  return (
    <div class="meter">
      <div class="figures">
        <span>
          <b>{amount(name, used)}</b>
          {!!guarantee && ` of ${amount(name, guarantee)}`}
        </span>
        <span>max {amount(name, max)}</span>
      </div>
      <Bar {...figures} />
    </div>
  );
}

export type Capacity = Pick<
  Api["Queue"],
  | "used"
  | "held"
  | "pending"
  | "guarantee"
  | "max"
  | "configuredGuarantee"
  | "configuredMax"
  | "lendable"
  | "kept"
  | "unevictable"
  | "configuredLendable"
>;

/** Root owns the cluster, so it borrows nothing. */
export function figuresOf(capacity: Capacity, name: string, isRoot: boolean): Figures {
  const guarantee = isRoot ? undefined : of(capacity.guarantee, name);
  return { name, used: of(capacity.used, name), held: of(capacity.held, name), max: of(capacity.max, name), guarantee };
}

export const Legend = () => (
  <ul class="legend">
    <li class="own">Used, within the guarantee</li>
    <li class="borrowed">Borrowed</li>
    <li class="idle">Guaranteed and idle</li>
    <li class="holds">Held for a gang</li>
    <li class="excess">Above the max</li>
  </ul>
);
