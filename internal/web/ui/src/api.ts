// The way to /api/v1: addresses, tokens and failures.
import type { components } from "./schema";

export type Api = components["schemas"];
export type Resources = Record<string, number>;
export type Query = Record<string, string | number | undefined>;

/** An answer other than 200. Its status is 0 if the server was not reached. */
export class Failure extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const tokenKey = "allot.token";
const momentHeader = "Allot-Moment";

/** The token lasts as long as the tab, and is never part of a URL. */
export const token = {
  get: () => sessionStorage.getItem(tokenKey),
  set: (value: string) => sessionStorage.setItem(tokenKey, value),
  forget: () => sessionStorage.removeItem(tokenKey),
};

/** Joins escaped segments, and the parameters that have a value. */
export function address(segments: string[], query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return segments.map(encodeURIComponent).join("/") + (search && `?${search}`);
}

const foreign = (answer: Response) => `The answer, of status ${answer.status}, is not allot's.`;

async function send(url: string, bearer: string | null, method = "GET", moment = ""): Promise<Response> {
  // The API server's proxy would take an Authorization header for itself.
  const headers = { ...(bearer && { "Allot-Token": bearer }), ...(moment && { [momentHeader]: moment }) };
  const answer = await fetch(`api/v1/${url}`, { method, headers, signal: AbortSignal.timeout(20_000) }).catch(() => {
    throw new Failure(0, "The scheduler does not answer.");
  });
  if (answer.ok) return answer;
  const body = await answer.json().catch(() => undefined);
  throw new Failure(answer.status, body?.message ?? foreign(answer));
}

const read = <T>(answer: Response): Promise<T> =>
  answer.json().catch(() => {
    throw new Failure(answer.status, foreign(answer));
  });

export const get = <T>(url: string, bearer = token.get()) => send(url, bearer).then(read<T>);

/** Asks for an answer from the moment with an ID, or else from a recent one, and returns it with that ID. */
export async function ask<T>(url: string, id?: string) {
  const answer = await send(url, token.get(), "GET", id);
  return { data: await read<T>(answer), id: answer.headers.get(momentHeader) ?? undefined };
}

export const post = <T>(url: string) => send(url, token.get(), "POST").then(read<T>);

/** Saves an answer as a file. A plain link would not carry the token. */
export async function download(url: string, name: string) {
  const answer = await send(url, token.get());
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await answer.blob());
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
