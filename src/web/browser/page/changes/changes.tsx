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

export function Changes(props: ChangesProps): JSX.Element {
  const { task, selection, onSelect } = props;
  const { id } = task;
  const [since, setSince] = useState<Since>("base");
  const [layout, setLayout] = useState<Layout>(
    localStorage.getItem("layout") === "split" ? "split" : "unified",
  );
  const [sought, forget] = useSoughtPlace();
  const readings = {
    base: useRead("changes", id),
    parent: useRead("changes-since-parent", since === "parent" ? id : undefined),
  };
  const { data, error } = readings[since];
  const holds = (one: Since): boolean | undefined =>
    readings[one].data?.files.some(({ path }) => path === sought?.path);
  useLayoutEffect(() => {
    if (holds("base") && (sought?.side === "old" || !holds(since))) setSince("base");
  }, [sought]);

  function chooseSince(chosen: Since): void {
    forget();
    setSince(chosen);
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
          {task.proposal?.has_parent && (
            <Switch
              shortcut="d"
              value={since}
              labels={{ base: "Since base", parent: "Since parent" }}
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
        {data?.files.length === 0 && <p class="notice quiet">Its change is the same as its parent's.</p>}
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
          fileCount={task.proposal?.file_count ?? 0}
          onReset={() => onSelect(() => new Map())}
        />
      )}
      {sought && holds("base") === false && !holds(since) && <Peek id={id} place={sought} onClose={forget} />}
    </>
  );
}
