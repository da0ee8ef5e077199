import { randomBytes } from "node:crypto";
import { rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { shellCommand } from "../../base/shell.ts";
import { isCurrent } from "../../worktree/cache/entries.ts";
import { readJson } from "../../worktree/files.ts";
import { confinedOptions, namePrefix, type Container } from "./container.ts";
import { askEngine } from "./engine.ts";
import { RUN, VOLUME } from "./layout.ts";
import { manifestSchema, type Manifest } from "./manifest.ts";
import { readContainerRecords, recordName, recordsFolder, writeContainerRecord } from "./records.ts";

// A saved volume is a copy of some parts of a validation's volume, and is never changed afterwards.
// A repository's saved volumes lie in a named volume that no step's container has: a short-lived one copies
// between the two.

const savedSchema = z.object({
  id: z.string().regex(/^[0-9a-f]+$/),
  /** The tree before any step, what cached steps made, or the caches of the home. */
  kind: z.enum(["tree", "preparation", "home"]),
  /** The cache's key, or for a tree the image's digest. */
  key: z.string(),
  /** Paths in the volume. The copy of each is named by its number. */
  parts: z.array(z.string()),
  /** Of a home: the HEAD whose run saved it. */
  commit: z.string().optional(),
  bytes: z.number(),
  saved_at: z.number(),
});

export type SavedVolume = z.infer<typeof savedSchema>;

const COPY_TIMEOUT_MS = 30 * 60 * 1000;

/** A script that does `work` for each part, with its path in `$to` and its number in `$n`. */
function eachPart(parts: readonly string[], work: string): string {
  return `n=0; for to in ${shellCommand(parts.map((part) => `${VOLUME}/${part}`))}; do ${work}; n=$((n + 1)); done`;
}

export class SavedVolumes {
  readonly #container: Container;
  readonly #volume: string;
  readonly #folder: string;

  constructor(container: Container, repositoryRoot: string) {
    const { stateDir, engine } = container.blueprint;
    const name = recordName([repositoryRoot, engine.label]).replace(".json", "");
    this.#container = container;
    this.#volume = `${namePrefix(stateDir)}snapshots-${name}`;
    this.#folder = join(recordsFolder(stateDir, "snapshots"), name);
  }

  /** The most recently used first. */
  list(kind: SavedVolume["kind"], key: string): SavedVolume[] {
    return this.#all().filter((saved) => saved.kind === kind && saved.key === key);
  }

  #all(): SavedVolume[] {
    const usedAt = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return readContainerRecords(this.#folder, savedSchema)
      .toSorted((a, b) => usedAt(b.file) - usedAt(a.file))
      .map(({ record }) => record)
      .filter(({ kind, saved_at }) => kind === "tree" || isCurrent(kind, saved_at));
  }

  /** Of a tree. */
  manifestOf({ id }: SavedVolume): Manifest | undefined {
    const manifest = readJson(this.#file(id, "paths"), manifestSchema);
    return manifest && new Map(manifest);
  }

  /** Adds those of its parts that the container's volume lacks. One that cannot be had whole is forgotten. */
  async restore(saved: SavedVolume): Promise<boolean> {
    const { id, parts } = saved;
    const { shell } = this.#container;
    // Links in the volume must not lead a write to the saved ones, so the parts go to a new folder first.
    const incoming = `${RUN}/incoming-${randomBytes(8).toString("hex")}`;
    // A saved volume is renamed before it is removed, so one that is still there was whole throughout.
    const isWhole = await this.#run(`cp -a ${id} ${incoming}; [ -d ${id} ]`).then(Boolean, () => false);
    shell.ended.throwIfAborted();
    await shell.run(`${eachPart(isWhole ? parts : [], `mkdir -p "\${to%/*}"; [ -e "$to" ] || [ ! -e ${incoming}/$n -a ! -h ${incoming}/$n ] || mv ${incoming}/$n "$to"`)}
[ ! -e ${incoming} ] || { chmod -R u+rwX ${incoming}; rm -rf ${incoming}; }`);
    const now = new Date();
    if (!isWhole) this.forget(saved);
    else if (this.#all().some((each) => each.id === id)) utimesSync(this.#file(id), now, now);
    return isWhole;
  }

  /** No run finds it until it is published. Caches stay within `maxBytes` together, and of trees only the newest stays. */
  async save(
    about: Omit<SavedVolume, "id" | "bytes" | "saved_at"> & { saved_at?: number },
    maxBytes: number,
    manifest?: Manifest,
  ): Promise<{ publish(): Promise<void> }> {
    const id = randomBytes(8).toString("hex");
    const printed = await this.#run(`mkdir new-${id}
${eachPart(about.parts, `[ ! -e "$to" -a ! -h "$to" ] || cp -a "$to" new-${id}/$n`)}
size=$(du -sk new-${id} | cut -f 1)
if [ "$size" -le ${Math.floor(maxBytes / 1024)} ]; then mv new-${id} ${id}; else chmod -R u+rwX new-${id}; rm -rf new-${id}; fi
echo "$size"`);
    const saved = { saved_at: Date.now(), ...about, id, bytes: Number.parseInt(printed, 10) * 1024 };
    if (!(saved.bytes <= maxBytes)) throw new Error("its outputs exceed `worktrees.cache_max_mb`");
    const publish = async (): Promise<void> => {
      const isTree = about.kind === "tree";
      const others = this.#all().filter(({ kind }) => (kind === "tree") === isTree);
      if (manifest) writeContainerRecord(this.#file(id, "paths"), [...manifest]);
      writeContainerRecord(this.#file(id), saved);
      let room = isTree ? 0 : maxBytes - saved.bytes;
      for (const other of others) if ((room -= other.bytes) < 0) this.forget(other);
      await this.#sweep();
    };
    return { publish };
  }

  /** Its files go with the next sweep. */
  forget({ id }: SavedVolume): void {
    writeContainerRecord(this.#file(id), null);
  }

  /** Removes what is forgotten or too old. What has no record at all may be another run's, and gets an hour. */
  async #sweep(): Promise<void> {
    const live = this.#all().map(({ id }) => id);
    const dead = readContainerRecords(this.#folder, z.unknown())
      .filter(({ record }) => !live.includes((record as SavedVolume | null)?.id ?? ""))
      .flatMap(({ file }) => /([0-9a-f]+)\.json$/.exec(file)?.[1] ?? []);
    if (dead.length === 0) return;
    await this.#run(`for id in ${dead.join(" ")}; do mv $id gone-$id || :; done
find . -mindepth 1 -maxdepth 1 -mmin +60 ${live.map((id) => `! -name ${id}`).join(" ")} -exec mv {} {}-gone \\; || :
chmod -R u+rwX *gone* || :
rm -rf *gone*`);
    for (const id of dead)
      for (const kind of ["json", "paths"]) rmSync(this.#file(id, kind), { force: true });
  }

  #file(id: string, kind = "json"): string {
    return join(this.#folder, `${id}.${kind}`);
  }

  /** Runs a script among the saved volumes. That it got to its end shows in its output, and not in the client's exit code. */
  async #run(script: string): Promise<string> {
    const { blueprint, name, shell } = this.#container;
    const mark = randomBytes(4).toString("hex");
    const options = [`--name=${name}-${mark}`, "--network=none", `--volumes-from=${name}`];
    const run = ["run", ...confinedOptions(blueprint), ...options, `--volume=${this.#volume}:/snapshots`];
    const whole = `set -e; cd /snapshots\n${script}\necho ${mark}`;
    const { output, complaint } = await askEngine(blueprint.engine, [...run, blueprint.image, "-c", whole], {
      timeout: COPY_TIMEOUT_MS,
      signal: shell.ended,
    });
    if (!output.endsWith(mark)) throw new Error(`the engine could not copy its files (${complaint})`);
    return output;
  }
}
