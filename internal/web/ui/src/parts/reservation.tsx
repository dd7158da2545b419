import { type Api, useLive } from "../api";
import { amounts, namesIn, plural } from "../format";
import { Coming } from "./forecast";
import { Badge } from "./layout";
import { OwnerLink, QueueLink } from "./names";

/** How many are shown before the rest are folded away. */
const unfolded = 3;

function Reservation({ reservation }: { reservation: Api["Reservation"] }) {
  const { pod, queue, members, room, idle, nodes, quota, start, likely, overdue } = reservation;
  return (
    <p class="reservation">
      <Badge tone={overdue ? "warn" : "held"}>{overdue ? "Overdue" : "Reservation"}</Badge>
      <span>
        {pod ? <OwnerLink pod={pod} /> : "Work"} in <QueueLink path={queue} /> ({plural(members, "pod")}) has{" "}
        <b>{amounts(room)}</b> reserved{" "}
        {quota ? (
          <>
            of a quota in <QueueLink path={quota} />
          </>
        ) : (
          `on ${plural(nodes, "node")}`
        )}
        {namesIn(idle).some((name) => name !== "pods") && `, and has gathered ${amounts(idle)}`}.{" "}
        {likely && likely !== start && (
          <>
            It is likely to start <Coming time={likely} />.{" "}
          </>
        )}
        {start && (
          <>
            It is promised a start <Coming time={start} />.
          </>
        )}
        {!likely && !start && "No end is known for the pods in its way."}
      </span>
    </p>
  );
}

/** The reservations in force. It keeps a line when there are none, so that the page does not jump. */
export function Reservations() {
  const { data } = useLive<Api["ReservationList"]>(["reservations"]);
  const lines = (data?.items ?? []).map((reservation, i) => <Reservation key={i} reservation={reservation} />);
  return (
    <div class="card">
      {lines.slice(0, unfolded)}
      {lines.length > unfolded && (
        <details>
          <summary class="reservation">{plural(lines.length - unfolded, "more reservation")}</summary>
          {lines.slice(unfolded)}
        </details>
      )}
      {!lines.length && (
        <p class="reservation">
          <Badge tone="quiet">Reservation</Badge>
          <span class="dim">{data && "No room is reserved for waiting work."}</span>
        </p>
      )}
    </div>
  );
}
