import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { TaskDetail } from "../../../review/detail.ts";
import type { Layout } from "../../diff/rows.tsx";
import { Switch } from "../../ui/switch.tsx";
import { useRead } from "../client.ts";
import { useSoughtPlace } from "../places.ts";
import { RefusalNotice } from "../refusal.tsx";
import { Comparison, type ComparisonProps } from "./comparison.tsx";
import { KeepBar } from "./keep-bar.tsx";
import { Peek } from "./peek.tsx";
import type { Since } from "./reviewed-file.tsx";

export interface ChangesProps extends Pick<ComparisonProps, "notes" | "selection" | "onSelect"> {
  task: TaskDetail;
}

const NO_FILES: Record<Since, string> = {
  base: "You have edited all of its lines, so they count as your uncommitted changes.",
  parent: "Its change is the same as its parent's.",
  applied: "Your files hold all of it already.",
};

export function Changes(props: ChangesProps): JSX.Element {
  const { task, selection, onSelect } = props;
  const { id } = task;
  // What an APPLY would do to the files on disk comes first.
  const earlier = task.proposal?.replaces ? "applied" : "parent";
  const [chosenSince, setSince] = useState<Since>(earlier === "applied" ? earlier : "base");
  const since = chosenSince === earlier ? earlier : "base";
  const [layout, setLayout] = useState<Layout>(
    localStorage.getItem("layout") === "split" ? "split" : "unified",
  );
  const [sought, forget] = useSoughtPlace();
  const readings = {
    base: useRead("changes", id),
    parent: useRead("changes-since-parent", since === "parent" ? id : undefined),
    applied: useRead("changes-since-applied", since === "applied" ? id : undefined),
  };
  const { data, error } = readings[since];
  const holds = (one: Since): boolean | undefined =>
    readings[one].data?.files.some(({ path }) => path === sought?.path);
  useLayoutEffect(() => {
    if (holds("base") && (sought?.side === "old" || !holds(since))) setSince("base");
  }, [sought]);

  function chooseSince(chosen: "base" | "earlier"): void {
    forget();
    setSince(chosen === "base" ? chosen : earlier);
  }
  function chooseLayout(chosen: Layout): void {
    localStorage.setItem("layout", chosen);
    setLayout(chosen);
  }
  return (
    <>
      <section class={`changes ${layout}`} aria-label="Changes">
        <header class="toolbar">
          <h2>Changes</h2>
          {(task.proposal?.has_parent || earlier === "applied") && (
            <Switch
              shortcut="d"
              value={since === "base" ? "base" : "earlier"}
              labels={{ base: "Since base", earlier: `Since ${earlier}` }}
              onChange={chooseSince}
            />
          )}
          <Switch
            shortcut="s"
            value={layout}
            labels={{ unified: "Unified", split: "Side by side" }}
            onChange={chooseLayout}
          />
        </header>
        {error && <RefusalNotice error={error} />}
        {data?.files.length === 0 && (
          <p class="notice quiet">
            {task.proposal?.owner_steps ? "No line changes, apart from the steps above." : NO_FILES[since]}
          </p>
        )}
        {data && data.files.length > 0 && (
          <Comparison
            key={since}
            {...props}
            {...{ since, layout, sought }}
            files={data.files}
            onMoveOn={forget}
          />
        )}
      </section>
      {selection.size > 0 && (
        <KeepBar
          id={id}
          selection={selection}
          partCount={(task.proposal?.file_count ?? 0) + (task.proposal?.owner_steps?.length ?? 0)}
          onReset={() => onSelect(() => new Map())}
        />
      )}
      {sought && holds("base") === false && !holds(since) && <Peek id={id} place={sought} onClose={forget} />}
    </>
  );
}
