import type { Api } from "../api";
import { usePage } from "../context";
import { amounts, namesIn, plural } from "../format";
import { useLive } from "../live";
import { Coming } from "./forecast";
import { Badge, Fold } from "./layout";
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
  const { data } = useLive<Api["ReservationList"]>(["reservations"], { pool: usePage().query.pool });
  const lines = (data?.items ?? []).map((reservation, i) => <Reservation key={i} reservation={reservation} />);
  return (
    <div class="card">
      {lines.slice(0, unfolded)}
      {lines.length > unfolded && (
        <Fold name="reservations" summary={plural(lines.length - unfolded, "more reservation")}>
          {lines.slice(unfolded)}
        </Fold>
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
