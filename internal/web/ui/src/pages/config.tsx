// The configuration in force, and a later one that was refused.
import { useMemo } from "preact/hooks";
import type { Api } from "../api";
import { usePage } from "../context";
import { count } from "../format";
import { useLive } from "../live";
import { Choice, Pager } from "../parts/controls";
import { Card, Facts, Heading, Loaded, Notice } from "../parts/layout";
import { When } from "../parts/names";
import { link } from "../route";

type Problem = Api["Problem"];

const pageLines = 500;
const mostProblems = 20;

function Problems({ problems, show }: { problems: Problem[]; show?: string }) {
  return (
    <ul class="problems">
      {problems.slice(0, mostProblems).map(({ line, where, message }, i) => (
        <li key={i}>
          {line && (
            <a href={link(["config"], { show, offset: Math.max(0, line - 6) || undefined })} data-row>
              Line {line}
            </a>
          )}{" "}
          {where && <b>{where}: </b>}
          {message}
        </li>
      ))}
      {problems.length > mostProblems && <li>And {count(problems.length - mostProblems)} more.</li>}
    </ul>
  );
}

function Source({ text, problems }: { text: string; problems: Problem[] }) {
  const offset = Math.max(0, Math.trunc(Number(usePage().query.offset)) || 0);
  const lines = useMemo(() => text.trimEnd().split(/\r\n?|\n/), [text]);
  const marked = new Set(problems.map((problem) => problem.line));
  return (
    <>
      <Pager total={lines.length} offset={offset} limit={pageLines} />
      <pre class="source">
        {lines.slice(offset, offset + pageLines).map((line, i) => (
          <code key={i} data-line={offset + i + 1} class={marked.has(offset + i + 1) ? "marked" : undefined}>
            {`${line}\n`}
          </code>
        ))}
      </pre>
    </>
  );
}

function Config({ config }: { config: Api["Config"] }) {
  const { refused, warnings } = config;
  const shown = usePage().query.show === "refused" ? refused : undefined;
  const versions: [string, string][] = [
    ["", "In force"],
    ["refused", "Refused"],
  ];
  return (
    <>
      {refused && (
        <Notice tone="bad">
          A change to ConfigMap <b>{refused.configMap}</b> was refused <When time={refused.time} />, so the earlier one stays in
          force.
          <Problems problems={refused.problems} show="refused" />
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice tone="warn">
          The configuration in force has warnings.
          <Problems problems={warnings} />
        </Notice>
      )}
      <Card>
        <Facts
          facts={{
            "In force": config.configMap ? `ConfigMap ${config.configMap}` : "The built-in configuration",
            Loaded: <When time={config.loaded} />,
            Checksum: <code>{config.checksum}</code>,
          }}
        />
      </Card>
      <Card title="queues.yaml" tools={refused && <Choice name="show" label="Version" options={versions} />}>
        <Source text={(shown ?? config).text} problems={shown?.problems ?? warnings} />
      </Card>
    </>
  );
}

export function ConfigPage() {
  const live = useLive<Api["Config"]>(["config"]);
  return (
    <>
      <Heading title="Configuration" />
      <Loaded live={live}>{(config) => <Config config={config} />}</Loaded>
    </>
  );
}
