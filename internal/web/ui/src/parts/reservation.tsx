import { type Api, useLive } from "../api";
import { amounts, plural } from "../format";
import { Badge } from "./layout";
import { OwnerLink, QueueLink, When } from "./names";

/** The reservation in force. It keeps its line when there is none, so that the page does not jump. */
export function Reservation() {
  const { data } = useLive<Api["ReservationList"]>(["reservations"]);
  const reservation = data?.items[0];
  return (
    <p class="card reservation">
      <Badge tone={reservation ? "held" : "quiet"}>Reservation</Badge>
      {reservation ? (
        <span>
          {reservation.pod ? <OwnerLink pod={reservation.pod} /> : "Work"} in <QueueLink path={reservation.queue} /> (
          {plural(reservation.members, "pod")}) has <b>{amounts(reservation.room)}</b> reserved on{" "}
          {plural(reservation.nodes, "node")}
          {reservation.start ? (
            <>
              , and is promised a start <When time={reservation.start} />.
            </>
          ) : (
            ". No end is known for the pods in its way."
          )}
        </span>
      ) : (
        <span class="dim">{data && "No room is reserved for waiting work."}</span>
      )}
    </p>
  );
}
