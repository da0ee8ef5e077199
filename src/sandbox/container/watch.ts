import { MODE } from "../../base/tree.ts";
import type { Traces } from "../../worktree/cache/watch.ts";
import type { Copy } from "./copy.ts";
import { RUN, TREE, VOLUME } from "./layout.ts";
import { FOLDER, modeOf } from "./manifest.ts";
import type { Shell } from "./shell.ts";
import { NEXT_TICK, parseLine, STAMP, statAll } from "./survey.ts";

// As on this machine, the files whose access time has moved are those that preparation read.

const GIT_FILES = ".git/index .git/objects/info/alternates";
const ACCESS_TIMES = `{ ${statAll("%x")}; stat -c '%x|%n' ${GIT_FILES} ${RUN}/canary 2>/dev/null || :
stat -c '%z|%n' .git/config 2>/dev/null || :; }`;

/** Under `relatime`, only the first read after a change is noted. This `chmod` is a change that alters nothing. */
const START = `cd ${TREE}
echo >${RUN}/canary
{ tr '\\n' '\\0' <${VOLUME}/paths | xargs -0 chmod u+r ${GIT_FILES} ${RUN}/canary; } 2>/dev/null || :
${STAMP}
${ACCESS_TIMES} >${RUN}/unread
${NEXT_TICK}
cat ${RUN}/canary`;

const READ = `cd ${TREE}
${ACCESS_TIMES} >${RUN}/read
cd ${RUN}
sort -o both unread read read
uniq -u both`;

/** Call it just before preparation runs. */
export async function startWatchingContainer(shell: Shell): Promise<void> {
  await shell.run(START);
}

/** Undefined if the engine's file system does not record reads. Throws where the traces do not tell the whole story. */
export async function readContainerTraces({
  container,
  contents,
  touched,
}: Copy): Promise<Traces | undefined> {
  const lines = (await container.shell.run(READ)).toString().split("\n").slice(0, -1);
  const used = new Set(lines.map((line) => parseLine(line).path));
  if (!used.has(`${RUN}/canary`)) return undefined;
  if (GIT_FILES.split(" ").some((path) => used.has(path))) {
    throw new Error("it read the repository through git, so it can depend on any file");
  }
  if (used.has(".git/config")) throw new Error("a hit would not repeat its changes to .git/config");
  const traces: Traces = { read: [], listed: used.has(".") ? ["."] : [] };
  for (const [path, entry] of contents.manifest) {
    const isUsed = used.has(path) || path.includes("\n");
    if (entry === FOLDER) {
      if (isUsed) traces.listed.push(path);
    } else if (isUsed || touched?.has(path) || modeOf(entry) === MODE.symlink) {
      // A link's own times cannot be renewed, so it always counts.
      traces.read.push(path);
    }
  }
  return traces;
}
