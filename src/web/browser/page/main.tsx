import { render, type JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Icon, IconButton } from "../ui/icon.tsx";
import { SearchBox } from "../ui/search.tsx";
import { Prose, Text } from "../ui/text.tsx";
import { events } from "./client.ts";
import { Help } from "./help.tsx";
import { InboxList } from "./inbox.tsx";
import { handleKey } from "./keys.ts";
import { Questions } from "./questions.tsx";
import { RefusalNotice } from "./refusal.tsx";
import { RequestPage } from "./requests/requests.tsx";
import { useRoute } from "./route.ts";
import { TaskPage } from "./task.tsx";
import { useLive } from "./watch.ts";

function App(): JSX.Element {
  const route = useRoute();
  const [query, setQuery] = useState("");
  const [helping, setHelping] = useState(false);
  const { data: inbox, error } = useLive("inbox", "");
  // What waits is counted in the whole inbox, whatever is being searched for.
  const { data: found, error: searchError } = useLive("inbox", query.trim() || undefined);
  const recovered = useRecoveryNotices();
  const open = route.task ?? route.request;

  const waiting = inbox
    ? inbox.requests.length + inbox.tasks.filter(({ group }) => group === "waiting").length
    : 0;
  useEffect(() => {
    document.title = waiting > 0 ? `(${waiting}) Patchgate` : "Patchgate";
  }, [waiting]);
  useEffect(() => window.scrollTo(0, 0), [open]);

  if (error?.code === "WRONG_TOKEN") {
    return (
      <Blank
        title="This tab has no valid token"
        text="Open the link that `patchgate review` printed. Each launch has its own."
      />
    );
  }
  return (
    <div class={`app ${open ? "reading" : ""}`}>
      <nav class="inbox" aria-label="Inbox">
        <header>
          <img src="/icon.svg" alt="" width={22} height={22} />
          <strong>Patchgate</strong>
          <IconButton icon="keys" label="Keyboard shortcuts" shortcut="?" onClick={() => setHelping(true)} />
          <IconButton icon="theme" label="Light or dark" shortcut="t" onClick={toggleTheme} />
        </header>
        <SearchBox label="Search" shortcut="/" value={query} onChange={setQuery} />
        {query && searchError?.code === "LIMIT_EXCEEDED" && <RefusalNotice error={searchError} />}
        {inbox && (
          <InboxList inbox={(query.trim() && found) || inbox} route={route} searching={query !== ""} />
        )}
      </nav>
      <main>
        <a class="back" href="#">
          <Icon name="back" /> Inbox
        </a>
        {recovered.map((notice) => (
          <p class="notice warn" role="status">
            <Text>{notice}</Text>
          </p>
        ))}
        {route.task && <TaskPage key={route.task} id={route.task} />}
        {!route.task && route.request && <RequestPage key={route.request} id={route.request} />}
        {!open && inbox && <NothingOpen waiting={waiting} />}
      </main>
      <div class="toasts" ref={makeRoomFor}>
        <Questions page={open} />
        {error && <RefusalNotice error={error} />}
      </div>
      {helping && <Help onClose={() => setHelping(false)} />}
    </div>
  );
}

/** The notices lie along the bottom of the window, and whatever else stays in view ends above them. */
function makeRoomFor(toasts: HTMLElement | null): (() => void) | undefined {
  if (!toasts) return undefined;
  const observer = new ResizeObserver(() => style.setProperty("--toasts", `${toasts.offsetHeight}px`));
  observer.observe(toasts);
  return () => observer.disconnect();
}

/** Nothing opens by itself, so that no button can appear under a click that was meant for another. */
function NothingOpen({ waiting }: { waiting: number }): JSX.Element {
  if (waiting > 0)
    return (
      <Blank title={`${waiting} waiting for you`} text="Choose one, or press `j`. `?` lists the keys." />
    );
  return (
    <Blank title="Nothing waits for you" text="Proposals and requests appear here as a model makes them." />
  );
}

function Blank({ title, text }: { title: string; text: string }): JSX.Element {
  return (
    <div class="blank">
      <img src="/icon.svg" alt="" width={44} height={44} />
      <h1>{title}</h1>
      <p class="muted">
        <Prose>{text}</Prose>
      </p>
    </div>
  );
}

function useRecoveryNotices(): string[] {
  const [notices, setNotices] = useState<string[]>([]);
  useEffect(() => {
    const add = (event: Event): void =>
      setNotices((earlier) => [...earlier, ...(event as CustomEvent<string[]>).detail]);
    events.addEventListener("recovered", add);
    return () => events.removeEventListener("recovered", add);
  }, []);
  return notices;
}

const { style } = document.documentElement;

function toggleTheme(): void {
  const dark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
  localStorage.setItem("theme", style.colorScheme);
}

style.colorScheme = localStorage.getItem("theme") ?? "";
document.addEventListener("keydown", handleKey);
render(<App />, document.body);
