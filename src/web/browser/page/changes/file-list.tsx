import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { plural } from "../../../../base/text.ts";
import type { ChangedFile } from "../../../../operations/view/changes.ts";
import { Counts, total } from "../../ui/badge.tsx";
import { SearchBox } from "../../ui/search.tsx";
import { PathText, Text } from "../../ui/text.tsx";
import { showPlace } from "../places.ts";
import type { Selection } from "./keep.ts";

interface FileListProps {
  files: ChangedFile[];
  /** Those that pass the filter. */
  shown: ChangedFile[];
  filter: string;
  onFilter: (filter: string) => void;
  viewed: ReadonlySet<string>;
  selection: Selection;
}

function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

/** The links are left out of the tab order, which thousands of them would clog: each file's own heading is in it. */
export function FileList({ files, shown, filter, onFilter, viewed, selection }: FileListProps): JSX.Element {
  const viewedCount = files.filter(({ path }) => viewed.has(path)).length;
  const links = useMemo(
    () =>
      shown.map((file, index) => {
        const { path, status } = file;
        const folder = folderOf(path);
        const look = [status, viewed.has(path) && "seen", selection.get(path) === "all" && "dropped"];
        return (
          <li key={path}>
            {folder !== folderOf(shown[index - 1]?.path ?? "") && (
              <p class="folder">
                <PathText>{folder || "./"}</PathText>
              </p>
            )}
            <button
              type="button"
              tabIndex={-1}
              class={look.filter(Boolean).join(" ")}
              onClick={() => showPlace({ path })}
            >
              <span class="name">
                <Text>{path.slice(folder.length)}</Text>
              </span>
              <Counts {...file} />
            </button>
          </li>
        );
      }),
    [shown, viewed, selection],
  );
  return (
    <nav class="file-list" aria-label="Files">
      <p>
        <span>
          {filter && `${shown.length} of `}
          {plural(files.length, "file")}
          {viewedCount > 0 && `, ${viewedCount} viewed`}
        </span>
        <Counts additions={total(files, "additions")} deletions={total(files, "deletions")} />
      </p>
      <SearchBox label="Filter files" shortcut="f" value={filter} onChange={onFilter} />
      <ul>{links}</ul>
    </nav>
  );
}
