// The header that every view shares, and the choice of view.
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { useAccess } from "./api/access";
import { connection, followEvents } from "./api/events";
import { linkWasIgnored } from "./api/sign-in-link";
import { token } from "./api/token";
import type { Caller } from "./api/types";
import { joinFacts } from "./lib/format";
import { useRoute } from "./lib/route";
import { useStore } from "./lib/store";
import { CallerAccess } from "./ui/caller";
import { Empty, Load } from "./ui/load";
import { Heading, Tabs } from "./ui/page";
import { Icon, toneOf } from "./ui/state";
import { Fleet } from "./views/fleet/fleet";
import { History } from "./views/history/history";
import { PointView } from "./views/point/point";
import { SignIn } from "./views/sign-in";
import { NewSweep } from "./views/submit/new-sweep";
import { SweepView } from "./views/sweep/sweep";
import { Sweeps } from "./views/sweeps/sweeps";
import { UsageView } from "./views/usage/usage";

/** Each borrows the icon and the tone of a state. */
const CONNECTION_BADGES = {
  connecting: { state: "queued", text: "Connecting" },
  live: { state: "active", text: "Live" },
  lost: { state: "failed", text: "Offline" },
};

function View({ path }: { path: string }) {
  const [error] = useErrorBoundary((thrown) => console.error(thrown)) as [unknown, unknown];
  if (error)
    return (
      <p class="notice tone-bad" role="alert">
        This view could not be drawn. Reload the page to try again.
      </p>
    );
  if (path === "/") return <Fleet />;
  if (path === "/sweeps") return <Sweeps />;
  if (path === "/new") return <NewSweep />;
  if (path === "/usage") return <UsageView />;
  if (path === "/history") return <History />;
  const sweep = /^\/sweeps\/(\d+)(?:\/(results|compare))?$/.exec(path);
  if (sweep) return <SweepView id={Number(sweep[1])} tab={sweep[2]} />;
  const point = /^\/points\/(\d+)$/.exec(path);
  if (point) return <PointView id={Number(point[1])} />;
  return (
    <>
      <Heading title="No such page" />
      <Empty>
        Nothing lives at this address. <a href="#/sweeps">See the sweeps</a>.
      </Empty>
    </>
  );
}

function describeCaller({ name, role, team }: Caller): string {
  const person = name === role ? name : `${name} (${role})`;
  return joinFacts([person, team && `team ${team}`]);
}

function Header({ path, caller }: { path: string; caller?: Caller }) {
  const badge = CONNECTION_BADGES[useStore(connection)];
  const tabs = [
    { name: "Fleet", href: "#/", current: path === "/" },
    { name: "Sweeps", href: "#/sweeps", current: /^\/(sweeps|points|history)/.test(path) },
    { name: "Usage", href: "#/usage", current: path === "/usage" },
    { name: "New sweep", href: "#/new", current: path === "/new" },
  ];
  return (
    <header class="top">
      <strong class="brand" title={caller && `Version ${caller.version}`}>
        sweepd
      </strong>
      <Tabs label="Main" tabs={tabs} />
      <div class="row account">
        <span class={`badge ${toneOf(badge.state)}`}>
          <Icon state={badge.state} />
          {badge.text}
        </span>
        {caller && <span class="muted who">{describeCaller(caller)}</span>}
        <button onClick={() => token.publish(null)}>Sign out</button>
      </div>
    </header>
  );
}

function IgnoredLinkNotice() {
  if (!useStore(linkWasIgnored)) return null;
  return (
    <p class="notice tone-warn row" role="alert">
      The daemon did not accept the token in that link. You are still signed in as before.
      <button class="link" onClick={() => linkWasIgnored.publish(false)}>
        Dismiss
      </button>
    </p>
  );
}

function SignedIn() {
  const { path } = useRoute();
  const access = useAccess();
  const isOffline = useStore(connection) === "lost";
  const main = useRef<HTMLElement>(null);
  // The tabs of a sweep are one page: moving between them keeps its heading and the focus.
  const page = path.split("/", 3).join("/");
  useEffect(followEvents, []);
  useLayoutEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [page]);

  return (
    <>
      <button class="skip" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <Header path={path} caller={access.data?.caller} />
      {isOffline && (
        <p class="banner tone-warn" role="alert">
          The daemon does not answer, so this page may be out of date. Reconnecting…
        </p>
      )}
      <main ref={main} tabIndex={-1}>
        <IgnoredLinkNotice />
        <Load from={access}>
          {(loaded) => (
            <CallerAccess.Provider value={loaded}>
              <View key={page} path={path} />
            </CallerAccess.Provider>
          )}
        </Load>
      </main>
    </>
  );
}

export function App() {
  const secret = useStore(token);
  return secret === null ? <SignIn /> : <SignedIn key={secret} />;
}
