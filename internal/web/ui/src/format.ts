// Amounts and times as people read them.
import type { Resources } from "./api";

const whole = new Intl.NumberFormat("en");
const rounded = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 3,
  roundingPriority: "morePrecision",
  maximumFractionDigits: 0,
} as Intl.NumberFormatOptions);

export const count = (n: number) => whole.format(n);
export const plural = (n: number, noun: string) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (part: number, all: number) => (all > 0 ? Math.round((100 * part) / all) : 0);

/** Looks up a name that a user chose, which may be "constructor". */
export function entry<T>(record: Record<string, T> | undefined, name: string): T | undefined {
  return record && Object.hasOwn(record, name) ? record[name] : undefined;
}

export const of = (resources: Resources | undefined, name: string) => entry(resources, name) ?? 0;

const inBytes = (name: string) => name === "memory" || name === "ephemeral-storage" || name.startsWith("hugepages-");

const binary = { Ei: 2 ** 60, Pi: 2 ** 50, Ti: 2 ** 40, Gi: 2 ** 30, Mi: 2 ** 20, Ki: 2 ** 10 };
const { Ki, ...aboveKi } = binary;
/** In the order in which they are preferred. */
const exactUnits = { ...aboveKi, E: 1e18, P: 1e15, T: 1e12, G: 1e9, M: 1e6, Ki, k: 1e3 };
const oneDecimal = new Intl.NumberFormat("en", {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
  roundingMode: "halfEven",
  useGrouping: false,
} as Intl.NumberFormatOptions);

/** Writes bytes as resource.Round does for reasons and commands: exactly where that is short, and else to one decimal. */
function bytes(value: number): string {
  const divisor = Object.entries(exactUnits).find(([, unit]) => value !== 0 && value % unit === 0);
  const exact = divisor ? value / divisor[1] + divisor[0] : String(value);
  const largest = Object.entries(binary).find(([, unit]) => value >= unit);
  if (exact.length <= "1000Mi".length || !largest) return exact;
  return oneDecimal.format(value / largest[1]) + largest[0];
}

export function amount(name: string, value: number): string {
  if (name === "vcore") return count(value / 1000);
  return inBytes(name) ? bytes(value) : count(value);
}

/** Writes hours or a cost, which is never rounded to nothing. */
export const hours = (n: number) => rounded.format(n);
export const hoursLabel = (name: string) => `${name} ${inBytes(name) ? "GiB-hours" : "hours"}`;

function rank(name: string): number {
  if (name === "vcore") return 0;
  if (name === "memory") return 1;
  if (name.includes("/")) return 2;
  return name === "pods" ? 4 : 3;
}

export const inOrder = (names: string[]) => [...new Set(names)].sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));

/** The resources of which any list has some: vcore, memory, devices, the rest, and pods last. */
export const namesIn = (...lists: (Resources | undefined)[]) =>
  inOrder(lists.flatMap((list) => Object.keys(list ?? {}).filter((name) => of(list, name) > 0)));

/** Writes "4 vcore · 16Gi memory". A resource has the name that the configuration and the reasons give it. */
export function amounts(resources: Resources | undefined): string {
  const names = namesIn(resources).filter((name) => name !== "pods");
  return names.map((name) => `${amount(name, of(resources, name))}\u00a0${name}`).join(" · ") || "–";
}

/** Writes a time by the reader's clock, with its day unless that is today. */
export function clock(time: string): string {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  const near = Math.abs(+date - Date.now()) < 900_000;
  return date.toLocaleString([], {
    dateStyle: today ? undefined : "medium",
    timeStyle: near ? "medium" : "short",
    hourCycle: "h23",
  });
}

/** Puts the times in a sentence of the server's by the reader's clock. */
export const sentence = (text: string) =>
  text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, (time) => (Number.isNaN(Date.parse(time)) ? time : clock(time)));

export function span(milliseconds: number): string {
  const s = Math.max(0, Math.round(milliseconds / 1000));
  if (s < 120) return `${s}s`;
  if (s < 7200) return `${Math.floor(s / 60)}m`;
  return s < 172_800 ? `${Math.floor(s / 3600)}h ${Math.floor(s / 60) % 60}m` : `${Math.floor(s / 86_400)}d`;
}

/** Writes a wait as roughly as a forecast deserves, as in "in about 40 min". */
export function about(milliseconds: number): string {
  const minutes = milliseconds / 60_000;
  if (milliseconds < 5000) return "any moment now";
  if (minutes < 1) return `in about ${5 * Math.round(milliseconds / 5000)} s`;
  if (minutes < 20) return `in about ${Math.round(minutes)} min`;
  if (minutes < 100) return `in about ${5 * Math.round(minutes / 5)} min`;
  return minutes < 2880 ? `in about ${Math.round(minutes / 60)} h` : `in about ${Math.round(minutes / 1440)} days`;
}

/** Writes a setting without rounding, as in "1h 30m". */
export function duration(seconds: number): string {
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  const written = Object.entries(parts).filter(([, n]) => n > 0);
  return written.map(([unit, n]) => n + unit).join(" ") || "0s";
}

export const podCounts = ({ placedPods, heldPods, waitingPods }: Record<"placedPods" | "heldPods" | "waitingPods", number>) =>
  `${count(placedPods)} placed, ${count(heldPods)} held, ${count(waitingPods)} waiting`;
