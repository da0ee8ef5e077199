import { hash } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { debug } from "../../base/debug.ts";
import { nameSome } from "../../base/page.ts";
import { MIB } from "../../base/limits.ts";
import { readJson } from "../../worktree/files.ts";
import type { CopyPlan } from "../environment.ts";
import { ownerSettings } from "../home/owner-settings.ts";
import { containerSchema } from "../settings.ts";
import { bringBackNew, bringBackTouched } from "./bring-back.ts";
import { Container, removeArguments, requireTools, type Blueprint } from "./container.ts";
import type { Copy } from "./copy.ts";
import { askEngine, findEngine } from "./engine.ts";
import { furnishHome } from "./home.ts";
import { VOLUME } from "./layout.ts";
import { difference, foldersOf, listContents, manifestSchema, type Contents } from "./manifest.ts";
import { readContainerRecords, recordName, recordsFolder, writeContainerRecord } from "./records.ts";
import { resetCopy } from "./reset.ts";
import { RENEW_GIT, sendDifference } from "./send.ts";
import { findStrays, foldersIn, MARK_TIME, newEntries, recentOutputs, STAMP, survey } from "./survey.ts";

// Each warm worktree has a container that rests between commands. Dependencies and builds exist only there.

const placeSchema = z.object({ name: z.string(), worktree: z.string(), settings: containerSchema });

const recordSchema = placeSchema.extend({
  /** Of all that the container was made with. */
  made_with: z.string(),
  manifest: manifestSchema,
  /** By the last command. */
  touched: z.array(z.tuple([z.string(), z.enum(["file", "folder", "nothing"])])),
  /** What preparation made. */
  kept: z.array(z.string()),
  is_prepared: z.boolean(),
  measured_at: z.number(),
});

type WarmRecord = z.infer<typeof recordSchema>;
type Ready = { container: Container } & Pick<WarmRecord, "kept" | "is_prepared" | "measured_at">;

const REMEASURE_AFTER_MS = 10 * 60 * 1000;

function recordFile(stateDir: string, worktree: string): string {
  return join(recordsFolder(stateDir, "warm"), recordName(worktree));
}

/** The worktree's container with its files reset, or else a new one. */
export async function openWarm(
  blueprint: Blueprint,
  plan: CopyPlan,
  listing: Promise<Contents>,
): Promise<Copy> {
  const { stateDir, settings, image, tempMb } = blueprint;
  const worktree = plan.worktree.path;
  const file = recordFile(stateDir, worktree);
  const made_with = hash("sha256", JSON.stringify([settings, image, tempMb, ownerSettings().copies]));
  const found = readJson(file, recordSchema);
  // Until the container rests again, what it holds is not known.
  rmSync(file, { force: true });

  const fits = found?.made_with === made_with;
  const used = fits ? await reenter(blueprint, plan, listing, found) : undefined;
  if (!used) await removeAbandoned(stateDir, found && !fits ? [found] : []);
  const { container, ...state } = used ?? (await create(blueprint, plan, listing));
  const { shell, name } = container;

  let { worktree: files } = plan;
  let mayHaveStrays = false;
  let isJustReset = true;
  const copy: Copy = {
    container,
    contents: await listing,
    touched: new Map(),
    warm: {
      get isPrepared() {
        return state.is_prepared;
      },
      async watch() {
        const { manifest } = copy.contents;
        const before = new Set(await newEntries(shell, foldersOf(manifest), manifest));
        state.measured_at = 0;
        return async () => {
          const after = await newEntries(shell, foldersOf(manifest), manifest);
          state.kept = after.filter((path) => !before.has(path) || state.kept.includes(path));
          state.is_prepared = true;
          await shell.run(MARK_TIME);
        };
      },
      async refresh(now, isInUse) {
        files = now;
        if (isJustReset) return void (isJustReset = false);
        const { manifest } = copy.contents;
        const touched = (!isInUse && copy.touched) || (await survey(shell, manifest));
        const contents = await listContents(now);
        const used = { manifest, touched, kept: state.kept, isInUse, mayHaveStrays };
        const kept = await resetCopy(shell, now, contents, used);
        Object.assign(state, { kept, is_prepared: state.is_prepared && kept.length === state.kept.length });
        Object.assign(copy, { contents, touched: new Map() });
        mayHaveStrays = isInUse;
      },
      async collect() {
        await bringBackTouched(copy);
        const { manifest, root } = copy.contents;
        const folders = mayHaveStrays ? foldersOf(manifest) : foldersIn(copy.touched ?? new Map());
        const strays = await findStrays(shell, folders, { manifest, kept: state.kept }, files);
        const outputs = (await recentOutputs(shell, state.kept)).filter((path) => !manifest.has(path));
        const left = await bringBackNew(shell, root, [...new Set([...strays, ...outputs])]);
        const names = nameSome(left.map((path) => JSON.stringify(path)));
        return names ? `Left in the container, because of an unsafe name: ${names}` : undefined;
      },
    },
    async close() {
      try {
        if (!existsSync(worktree)) throw new Error("Its worktree is gone.");
        if (!copy.touched || mayHaveStrays) throw new Error("What the last program changed is not known.");
        if (Date.now() - state.measured_at > REMEASURE_AFTER_MS) {
          const kibibytes = Number.parseInt((await shell.run(`du -sk ${VOLUME} || :`)).toString(), 10);
          if (kibibytes * 1024 > plan.settings.warm_max_mb * MIB) throw new Error("It is too large.");
          state.measured_at = Date.now();
        }
        await container.rest();
        const held = { manifest: [...copy.contents.manifest], touched: [...copy.touched], ...state };
        writeContainerRecord(file, { name, worktree, settings, made_with, ...held } satisfies WarmRecord);
      } catch (error) {
        debug("The warm container was not kept", error);
        await container.remove();
      }
    },
  };
  return copy;
}

async function create(blueprint: Blueprint, plan: CopyPlan, listing: Promise<Contents>): Promise<Ready> {
  const container = await Container.create(blueprint, plan.signal);
  await container.setUp(plan.signal, async (shell) => {
    await requireTools(container);
    const contents = await listing;
    await sendDifference(shell, contents, difference(new Map(), contents.manifest));
    await furnishHome(shell);
    await shell.run(`${RENEW_GIT}\n${STAMP}\n${MARK_TIME}`);
  });
  return { container, kept: [], is_prepared: false, measured_at: 0 };
}

/** Reuses the worktree's container. If anything goes wrong, it gives undefined, and the caller starts a new one. */
async function reenter(
  blueprint: Blueprint,
  plan: CopyPlan,
  listing: Promise<Contents>,
  record: WarmRecord,
): Promise<Ready | undefined> {
  const container = new Container(blueprint, record.name);
  const used = { manifest: new Map(record.manifest), touched: new Map(record.touched), kept: record.kept };
  try {
    const kept = await container.setUp(plan.signal, async (shell) =>
      resetCopy(shell, plan.worktree, await listing, used),
    );
    const is_prepared = record.is_prepared && kept.length === record.kept.length;
    return { container, kept, is_prepared, measured_at: record.measured_at };
  } catch (error) {
    plan.signal.throwIfAborted();
    debug("The warm container was not used again", error);
    return undefined;
  }
}

/** Removes the containers of worktrees that are gone, and the `outdated`. One that cannot be reached ends with its lease. */
async function removeAbandoned(stateDir: string, outdated: WarmRecord[]): Promise<void> {
  const records = readContainerRecords(recordsFolder(stateDir, "warm"), placeSchema);
  const abandoned = records.filter(({ record }) => !existsSync(record.worktree));
  for (const { file } of abandoned) rmSync(file, { force: true });
  for (const { name, settings } of [...abandoned.map(({ record }) => record), ...outdated]) {
    try {
      await askEngine(findEngine(settings), removeArguments([name]), { timeout: 10_000 });
    } catch (error) {
      debug("A warm container was not removed", error);
    }
  }
}
