import { randomBytes } from "node:crypto";
import { rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { shellCommand } from "../../base/shell.ts";
import { MAX_AGE_MS } from "../../worktree/cache/entries.ts";
import { DOWNLOAD_CACHES } from "../../worktree/cache/outputs.ts";
import { basisSchema } from "../../worktree/cache/rules.ts";
import { readJson } from "../../worktree/files.ts";
import { confinedOptions, namePrefix, type Container } from "./container.ts";
import { askEngine } from "./engine.ts";
import { VOLUME } from "./layout.ts";
import { manifestSchema, type Manifest } from "./manifest.ts";
import { readContainerRecords, recordName, recordsFolder, writeContainerRecord } from "./records.ts";

// A saved volume is a copy of a validation's volume, taken before any step or right after preparation, and never changed
// afterwards. A repository's saved volumes lie in a named volume that no step's container has: a short-lived one copies
// between the two.

const savedSchema = z.object({
  id: z.string().regex(/^[0-9a-f]+$/),
  /** The cache's key, or the image's digest for one that holds only the tree. */
  key: z.string(),
  /** Of a prepared one: what preparation looked at, and the outermost paths that it made. */
  prepared: basisSchema.extend({ made: z.array(z.string()) }).optional(),
  bytes: z.number(),
  saved_at: z.number(),
});

export type SavedVolume = z.infer<typeof savedSchema>;

const COPY_TIMEOUT_MS = 30 * 60 * 1000;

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
  list(): SavedVolume[] {
    const usedAt = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return readContainerRecords(this.#folder, savedSchema)
      .toSorted((a, b) => usedAt(b.file) - usedAt(a.file))
      .map(({ record }) => record)
      .filter(({ prepared, saved_at }) => !prepared || Date.now() - saved_at < MAX_AGE_MS);
  }

  /** Fills the container's empty volume, and gives what it then holds. One that cannot be had whole is forgotten. */
  async restore(saved: SavedVolume): Promise<Manifest | undefined> {
    const { id } = saved;
    const manifest = readJson(this.#file(id, "paths"), manifestSchema);
    // A saved volume is renamed before it is removed, so one that is still there was whole throughout.
    const script = `cp -a ${id}/* ${VOLUME}; [ -d ${id} ]`;
    if (
      manifest &&
      (await this.#run(script).then(
        () => true,
        () => false,
      ))
    ) {
      const now = new Date();
      if (this.list().some((each) => each.id === id)) utimesSync(this.#file(id), now, now);
      return new Map(manifest);
    }
    this.#container.shell.ended.throwIfAborted();
    this.forget(saved);
    await this.#container.shell.run(`cd ${VOLUME}; chmod -R u+rwX .; rm -rf tree home git paths`);
    return undefined;
  }

  /** Saves the volume. Prepared ones stay within `maxBytes` together, and of the others only the newest stays. */
  async save(
    about: Pick<SavedVolume, "key" | "prepared">,
    manifest: Manifest,
    maxBytes: number,
  ): Promise<void> {
    const id = randomBytes(8).toString("hex");
    const printed = await this.#run(`mkdir new-${id}
for part in tree home git paths; do [ ! -e ${VOLUME}/$part ] || cp -a ${VOLUME}/$part new-${id}; done
rm -rf ${shellCommand(DOWNLOAD_CACHES.map((path) => `new-${id}/home/${path}`))}
size=$(du -sk new-${id} | cut -f 1)
if [ "$size" -le ${Math.floor(maxBytes / 1024)} ]; then mv new-${id} ${id}; else rm -rf new-${id}; fi
echo "$size"`);
    const saved = { ...about, id, bytes: Number.parseInt(printed, 10) * 1024, saved_at: Date.now() };
    if (!(saved.bytes <= maxBytes)) throw new Error("its outputs exceed `worktrees.cache_max_mb`");
    const others = this.list().filter(({ prepared }) => Boolean(prepared) === Boolean(about.prepared));
    writeContainerRecord(this.#file(id, "paths"), [...manifest]);
    writeContainerRecord(this.#file(id), saved);
    let room = about.prepared ? maxBytes - saved.bytes : 0;
    for (const other of others) if ((room -= other.bytes) < 0) this.forget(other);
    await this.#sweep();
  }

  /** Its files go with the next sweep. */
  forget({ id }: SavedVolume): void {
    writeContainerRecord(this.#file(id), null);
  }

  /** Removes what is forgotten or too old. What has no record at all may be another run's, and gets an hour. */
  async #sweep(): Promise<void> {
    const live = this.list().map(({ id }) => id);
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
