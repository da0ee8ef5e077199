// The owner in `games.slow.test.ts`. Every line of theirs is unique, and none begins as the model's do.
import * as fs from "node:fs";

export const isModels = (line) => line.startsWith("model");

export const linesOf = (text) => text.split(/(?<=\n)/).filter(Boolean);

export function filesOnDisk(repo) {
  return fs
    .readdirSync(repo.root, { recursive: true, encoding: "utf8" })
    .map((path) => path.replaceAll("\\", "/"))
    .filter((path) => !path.startsWith(".git") && fs.statSync(repo.path(path)).isFile())
    .toSorted();
}

/** The checkout without the model's lines, which no call may ever change. */
export function ownersWork(repo) {
  return filesOnDisk(repo).flatMap((path) => {
    const lines = linesOf(repo.read(path)).filter((line) => !isModels(line));
    return lines.length > 0 ? [{ path, lines, mode: fs.statSync(repo.path(path)).mode }] : [];
  });
}

/** `pick` chooses one of a list, and `unique` numbers a text. */
export function ownersMoves(repo, pick, unique) {
  const tracked = () =>
    repo
      .git("ls-files")
      .split("\n")
      .filter((path) => fs.existsSync(repo.path(path)));
  const change = (path, choose, removed) => {
    const lines = linesOf(repo.read(path));
    lines.splice(choose(lines) ?? 0, removed, `${unique("mine")}${pick(["", "", " ", "é"])}\n`);
    fs.writeFileSync(repo.path(path), lines.join(""));
  };
  const anywhere = (lines) => pick([...lines.keys()]);
  const commit = (...flags) => repo.git("commit", "-q", "--allow-empty", "-m", unique("By hand"), ...flags);
  return {
    insert: () => change(pick(filesOnDisk(repo)), anywhere, 0),
    rewrite: () => change(pick(filesOnDisk(repo)), anywhere, 1),
    touchUp() {
      const path = pick(filesOnDisk(repo).filter((file) => linesOf(repo.read(file)).some(isModels)));
      if (path) change(path, (lines) => lines.findLastIndex(isModels), 1);
    },
    create: () => repo.write({ [unique("notes")]: `${unique("mine")}\n` }),
    stage: () => repo.git("add", pick(filesOnDisk(repo))),
    intend: () => repo.git("add", "--intent-to-add", "."),
    unstage: () => repo.git("reset", "-q"),
    rename: () => repo.git("mv", pick(tracked()), unique("moved")),
    remove: () => tracked().length > 2 && fs.rmSync(repo.path(pick(tracked()))),
    chmod: () => fs.chmodSync(repo.path(pick(filesOnDisk(repo))), 0o755),
    commitStaged: () => commit(),
    commitTracked: () => commit("--all"),
    commitEverything: () => [repo.git("add", "--all"), commit()],
  };
}
