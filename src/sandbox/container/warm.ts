import { hash } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { debug } from "../../base/debug.ts";
import { readJson } from "../../worktree/files.ts";
import { MIB } from "../../worktree/settings.ts";
import type { CopyPlan } from "../environment.ts";
import { ownerSettings } from "../home/owner-settings.ts";
import { containerSchema } from "../settings.ts";
import { Container, removeArguments, requireTools, type Blueprint } from "./container.ts";
import type { Copy } from "./copy.ts";
import { askEngine, findEngine } from "./engine.ts";
import { furnishHome } from "./home.ts";
import { VOLUME } from "./layout.ts";
import { difference, foldersOf, manifestSchema, type Contents } from "./manifest.ts";
import { readContainerRecords, recordName, recordsFolder, writeContainerRecord } from "./records.ts";
import { resetCopy } from "./reset.ts";
import { RENEW_GIT, sendDifference } from "./send.ts";
import { newEntries, STAMP } from "./survey.ts";

// Each warm worktree has a container that rests between commands. What git ignores exists only there.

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
  const contents = await listing;
  const { manifest } = contents;

  const copy: Copy = {
    container,
    contents,
    touched: new Map(),
    kept: () => state.kept,
    warm: {
      isPrepared: state.is_prepared,
      async watch() {
        const before = new Set(await newEntries(shell, foldersOf(manifest), manifest));
        state.measured_at = 0;
        return async () => {
          const after = await newEntries(shell, foldersOf(manifest), manifest);
          state.kept = after.filter((path) => !before.has(path) || state.kept.includes(path));
          state.is_prepared = true;
        };
      },
    },
    async close() {
      try {
        if (!copy.touched) throw new Error("What the last program changed is not known.");
        if (Date.now() - state.measured_at > REMEASURE_AFTER_MS) {
          const kibibytes = Number.parseInt((await shell.run(`du -sk ${VOLUME} || :`)).toString(), 10);
          if (kibibytes * 1024 > plan.settings.warm_max_mb * MIB) throw new Error("It is too large.");
          state.measured_at = Date.now();
        }
        await container.rest();
        const held = { manifest: [...manifest], touched: [...copy.touched], ...state };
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
    await shell.run(`${RENEW_GIT}\n${STAMP}`);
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
