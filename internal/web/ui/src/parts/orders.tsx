// The orders that stand for an application or a queue, and the means to give more. The server says who may.
import { useState } from "preact/hooks";
import { type Api, address, type Failure, post, type Query } from "../api";
import { plural } from "../format";
import { useLive } from "../live";
import { Badge, Card, Notice } from "./layout";
import { When } from "./names";

type Give = (verb: string, query?: Query) => void;

function Field({ verb, name, label, title, give }: { verb: string; name: string; label: string; title: string; give: Give }) {
  const [value, setValue] = useState("");
  const submit = () => value.trim() && give(verb, { [name]: value.trim() });
  return (
    <>
      <input
        class="filter"
        aria-label={label}
        placeholder={label}
        spellcheck={false}
        onInput={(event) => setValue(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && submit()}
      />
      <button type="button" disabled={!value.trim()} onClick={submit}>
        {title}
      </button>
    </>
  );
}

export function Orders({ namespace, application, queue }: { namespace?: string; application?: string; queue?: string }) {
  const route = namespace && application ? ["namespaces", namespace, "applications", application] : ["queues", queue ?? ""];
  const orders = useLive<Api["OrderList"]>(["orders"], { namespace, application, queue }).data?.items ?? [];
  const [refusal, setRefusal] = useState<string>();
  const send = (verb: string, query?: Query) => post<Api["Receipt"]>(address([...route, verb], query));
  const report = (sent: Promise<unknown>) =>
    sent.then(
      () => setRefusal(undefined),
      (failure: Failure) => setRefusal(failure.message),
    );
  const give: Give = (verb, query) => report(send(verb, query));
  const requeue = async () => {
    const { runningPods } = await send("requeue", { dryRun: "true" });
    if (confirm(`Evict ${plural(runningPods, "running pod")} of ${application}?`)) await send("requeue");
  };
  const paused = orders.some((order) => order.verb === "pause" && order.queue === queue);
  const tools = (
    <>
      <button type="button" onClick={() => give(paused ? "resume" : "pause")}>
        {paused ? "Resume" : "Pause"}
      </button>
      {application && (
        <>
          <Field verb="move" name="to" label="To queue" title="Move" give={give} />
          <Field verb="prioritize" name="priority" label="Priority" title="Prioritize" give={give} />
          <button type="button" onClick={() => report(requeue())}>
            Requeue
          </button>
        </>
      )}
    </>
  );
  return (
    <>
      {refusal && <Notice tone="bad">{refusal}</Notice>}
      <Card title="Orders" tools={tools}>
        {orders.length > 0 && (
          <ol class="course" aria-label="Orders that stand">
            {orders.map((order) => (
              <li key={`${order.verb}/${order.queue}`}>
                {order.message} <When time={order.time} /> {order.administrator && <Badge>administrator</Badge>}
              </li>
            ))}
          </ol>
        )}
      </Card>
    </>
  );
}
