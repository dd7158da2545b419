// When waiting work should start.
import type { Api } from "../api";
import { usePage } from "../context";
import { about, clock, count } from "../format";
import { Facts } from "./layout";

/** A time that lies ahead, or should have come by now. With `exact` it has the local time too. */
export function Coming({ time, exact }: { time: string; exact?: boolean }) {
  const wait = Date.parse(time) - Date.parse(usePage().cluster.time);
  const local = clock(time);
  return (
    <time dateTime={time} title={local}>
      {about(wait)}
      {exact && wait >= 60_000 && <span class="dim"> ({local})</span>}
    </time>
  );
}

const place = (forecast: Api["Forecast"]) => forecast.place && `${count(forecast.place)} of ${count(forecast.inLine ?? 0)}`;

/** For a cell of a table. */
export function Start({ forecast }: { forecast?: Api["Forecast"] }) {
  if (!forecast) return null;
  return (
    <>
      {forecast.likely ? (
        <Coming time={forecast.likely} />
      ) : (
        <span class="dim" title={`Because ${forecast.because}.`}>
          unknown
        </span>
      )}
      {place(forecast) && <small>{place(forecast)} in line</small>}
    </>
  );
}

export function Forecast({ forecast }: { forecast: Api["Forecast"] }) {
  const { likely, latest, because, firstOf } = forecast;
  const title = firstOf ? `Likely start of the first of ${count(firstOf)} pods` : "Likely start";
  return (
    <Facts
      facts={{
        "Place in line": place(forecast),
        [title]: likely ? <Coming time={likely} exact /> : `Unknown, because ${because}`,
        "Latest start, nine times in ten": latest && <Coming time={latest} exact />,
      }}
    />
  );
}
