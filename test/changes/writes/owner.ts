// The owner in `games.slow.test.ts`. Every line is unique, and its first word names its author.
import * as fs from "node:fs";

export const isModels = (line) => line.startsWith("model");

export const linesOf = (text) => text.split(/\r?\n/).filter(Boolean);

export function filesOnDisk(repo) {
  return fs
    .readdirSync(repo.root, { recursive: true, encoding: "utf8" })
    .map((path) => path.replaceAll("\\", "/"))
    .filter((path) => !path.startsWith(".git") && fs.statSync(repo.path(path)).isFile())
    .toSorted();
}

/** `pick` chooses one of a list, and `unique` numbers a text. `eol` ends each line that the owner's editor saves. */
export function ownersMoves(repo, pick, unique, eol) {
  /** Git refuses some of these moves, as it does a person's. */
  const git = (...args) => {
    try {
      return repo.git(...args);
    } catch (error: any) {
      if (typeof error.status !== "number") throw error;
      return "";
    }
  };
  const anyFile = () => pick(filesOnDisk(repo));
  const tracked = () =>
    linesOf(git("ls-files", "--", "[!.]*")).filter((path) => fs.existsSync(repo.path(path)));
  const save = (path, lines) => repo.write({ [path]: lines.map((line) => line + eol).join("") });
  const mine = () => `${unique("mine")}${pick(["", "", " ", "é"])}`;
  const change = (path, choose, removed, ...added) => {
    if (!path) return;
    const lines = linesOf(repo.read(path));
    lines.splice(choose(lines) ?? 0, removed, ...added);
    save(path, lines);
  };
  const anywhere = (lines) => pick([...lines.keys()]);
  const withModels = () => pick(filesOnDisk(repo).filter((file) => linesOf(repo.read(file)).some(isModels)));
  const atModels = (lines) => lines.findLastIndex(isModels);
  const commit = (...flags) => git("commit", "-q", "--allow-empty", "-m", unique("By hand"), ...flags);
  return {
    insert: () => change(anyFile(), anywhere, 0, mine()),
    rewrite: () => change(anyFile(), anywhere, 1, mine()),
    takeBack: () =>
      change(
        anyFile(),
        (lines) =>
          Math.max(
            lines.findIndex((line) => line.startsWith("mine")),
            0,
          ),
        1,
      ),
    touchUp: () => change(withModels(), atModels, 1, mine()),
    addBeside: () => change(withModels(), atModels, 0, mine()),
    /** Where the game has a clean filter, it keeps such a line out of git. */
    run: () => change(anyFile(), anywhere, 0, unique("output")),
    create: () => save(unique("notes"), [mine()]),
    stage: () => git("add", anyFile()),
    stageAll: () => git("add", "--all"),
    intend: () => git("add", "--intent-to-add", "."),
    unstage: () => git("reset", "-q"),
    restore: () => git("restore", pick(tracked()) ?? "."),
    rename: () => git("mv", pick(tracked()) ?? ".", unique("moved")),
    remove: () => tracked().length > 2 && fs.rmSync(repo.path(pick(tracked()))),
    chmod: () => fs.chmodSync(repo.path(anyFile()), 0o755),
    stash: () => git("stash", "-q"),
    pop: () => git("stash", "pop", "-q"),
    resolve() {
      for (const path of linesOf(git("diff", "--name-only", "--diff-filter=U"))) {
        if (fs.existsSync(repo.path(path)))
          save(
            path,
            linesOf(repo.read(path)).filter((line) => /^\w/.test(line)),
          );
        git("add", "--all", path);
      }
    },
    branchOff: () => git("switch", "-q", "-c", unique("topic")),
    switchBranch: () => git("switch", "-q", pick(linesOf(git("branch", "--format=%(refname:short)")))),
    commitStaged: () => commit(),
    commitTracked: () => commit("--all"),
    commitEverything: () => [git("add", "--all"), commit()],
  };
}
