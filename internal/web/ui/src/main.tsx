// The frame around every page, and which page a route names.
import { type ComponentChildren, render } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { type Api, token } from "./api";
import { PageContext, usePage } from "./context";
import { listenToKeys } from "./keys";
import { forgetAnswers, frame, useLive } from "./live";
import { useScrollMemory } from "./memory";
import { ApplicationPage, PodPage } from "./pages/application";
import { ApplicationsPage } from "./pages/applications";
import { ConfigPage } from "./pages/config";
import { EvictionsPage } from "./pages/evictions";
import { NodePage, NodesPage } from "./pages/nodes";
import { QueuePage } from "./pages/queue";
import { QueuesPage } from "./pages/queues";
import { SignIn } from "./pages/signin";
import { TimelinePage } from "./pages/timeline";
import { UsagePage } from "./pages/usage";
import { UsersPage } from "./pages/users";
import { Empty, Notice } from "./parts/layout";
import { Pulse, StaleNotice, type Staleness, useStaleness } from "./parts/status";
import { link, refine, useRoute } from "./route";

const tabs = Object.entries({
  queues: "Queues",
  applications: "Applications",
  timeline: "Timeline",
  nodes: "Nodes",
  users: "Users",
  evictions: "Evictions",
  config: "Configuration",
  usage: "Usage",
});

function Content() {
  const { path, query, cluster } = usePage();
  const [section = "queues", first, second] = path;
  if ((section === "nodes" && !cluster.caller.nodes) || (section === "config" && !cluster.caller.config)) {
    return <Empty>This page needs the right to {section === "nodes" ? "list nodes" : "read allot's ConfigMaps"}.</Empty>;
  }
  if (query.pool && !cluster.pools.some(({ name }) => name === query.pool)) {
    return (
      <Empty>
        There is no pool {query.pool}. <a href={link(path, { ...query, pool: undefined })}>Show all pools</a>
      </Empty>
    );
  }
  if (section === "timeline") return <TimelinePage />;
  if (section === "queues") return first ? <QueuePage path={first} /> : <QueuesPage />;
  if (section === "applications")
    return first && second ? <ApplicationPage namespace={first} id={second} /> : <ApplicationsPage />;
  if (section === "pods" && first && second) return <PodPage namespace={first} name={second} />;
  if (section === "nodes") return first ? <NodePage name={first} /> : <NodesPage />;
  if (section === "users") return <UsersPage />;
  if (section === "usage") return <UsagePage />;
  if (section === "evictions") return <EvictionsPage />;
  if (section === "config") return <ConfigPage />;
  return <Empty>There is no such page.</Empty>;
}

/** Keeps the frame standing if a page cannot be drawn. */
function Guard({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary((fault) => console.error(fault));
  return error ? <Notice tone="bad">This page could not be drawn: {String(error)}</Notice> : children;
}

function Theme() {
  const key = "allot.theme";
  const [theme, setTheme] = useState(localStorage.getItem(key) ?? "auto");
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(key, theme);
  }, [theme]);
  return (
    <select aria-label="Theme" value={theme} onChange={(event) => setTheme(event.currentTarget.value)}>
      <option value="auto">Auto</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}

/** The choice holds for every page, since every link keeps it. */
function PoolChoice({ pools, chosen = "" }: { pools: Api["Pool"][]; chosen?: string }) {
  if (pools.length < 2) return null;
  return (
    <select
      aria-label="Pool"
      class={chosen && "set"}
      value={chosen}
      onChange={(event) => refine({ pool: event.currentTarget.value })}
    >
      <option value="">All pools</option>
      {pools.map(({ name }) => (
        <option key={name} value={name}>
          Pool {name}
        </option>
      ))}
    </select>
  );
}

interface HeaderProps {
  cluster?: Api["Cluster"];
  staleness?: Staleness;
  section: string;
  pool?: string;
  restart: () => void;
}

function Header({ cluster, staleness, section, pool, restart }: HeaderProps) {
  const signOut = () => {
    token.forget();
    restart();
  };
  return (
    <header class="top">
      <a class="brand" href={link([])}>
        <img src="icon.svg" alt="" width="22" height="22" />
        allot
      </a>
      <nav aria-label="Pages">
        {cluster &&
          tabs.map(([name, title]) => (
            <a key={name} href={link([name])} aria-current={name === section ? "page" : undefined}>
              {title}
            </a>
          ))}
      </nav>
      {cluster && <PoolChoice pools={cluster.pools} chosen={pool} />}
      {cluster && <Pulse moment={cluster.moment} staleness={staleness} />}
      {cluster?.caller.user && <span class="caller">{cluster.caller.user}</span>}
      {token.get() && (
        <button type="button" onClick={signOut}>
          Sign out
        </button>
      )}
      <Theme />
    </header>
  );
}

function Session({ restart }: { restart: () => void }) {
  const route = useRoute();
  const live = useLive<Api["Cluster"]>([frame]);
  const staleness = useStaleness(live);
  const { data: cluster, failure } = live;
  const section = route.path[0] ?? "queues";
  const place = `${route.entry} ${route.path.join("/")}`;
  const title = route.path.length > 1 ? route.path.at(-1) : tabs.find(([name]) => name === section)?.[1];
  useEffect(() => listenToKeys(tabs.map(([name]) => name)), []);
  useLayoutEffect(() => {
    document.title = title ? `${title} · allot` : "allot";
  }, [title]);
  useScrollMemory(route.entry);
  return (
    <>
      <Header cluster={cluster} staleness={staleness} pool={route.query.pool} section={section} restart={restart} />
      <main>
        {failure?.status === 401 && <SignIn done={restart} />}
        <StaleNotice staleness={staleness} />
        {cluster?.configRefused && section !== "config" && (
          <Notice tone="warn">
            The latest configuration was refused, and an earlier one is in force. <a href={link(["config"])}>See why</a>
          </Notice>
        )}
        {cluster && (
          <PageContext.Provider value={{ ...route, cluster }}>
            <Guard key={place}>
              <Content />
            </Guard>
          </PageContext.Provider>
        )}
      </main>
      {cluster && (
        <footer>
          <span>
            <kbd>1</kbd>–<kbd>{tabs.length}</kbd> pages <kbd>/</kbd> search <kbd>j</kbd> <kbd>k</kbd> rows <kbd>Enter</kbd> open
          </span>
          <span>allot {cluster.version}</span>
        </footer>
      )}
    </>
  );
}

/** Signing in or out starts a new session, so that nothing of the last caller's stays on the screen. */
function App() {
  const [session, setSession] = useState(0);
  const restart = () => {
    forgetAnswers();
    setSession(session + 1);
  };
  return <Session key={session} restart={restart} />;
}

render(<App />, document.body);
