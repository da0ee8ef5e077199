import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { changedBetween } from "../base/git/diff.ts";
import { memoize } from "../base/memoize.ts";
import type { Profile, Step } from "../base/schemas/profile.ts";
import type { SandboxSettings } from "../sandbox/settings.ts";
import type { SavedSet } from "../worktree/cache/host-caches.ts";
import { inspect } from "../worktree/files.ts";
import type { Lease } from "../worktree/lease.ts";
import { isManifest } from "../worktree/manifests.ts";
import { describeSharedInputs } from "./inputs/inputs.ts";

/** No download depends on these, and no dependency's build script reads them. It may read any other file. */
const SOURCE = /\.(rs|go|md|snap)$|(^|\/)(tests|testdata)\//;

/** Build scripts start these, which no step names. */
const COMPILERS = { name: "compilers", argv: ["cc", "c++", "rustc"] };

interface SameDependencies {
  /** A digest of the run's programs and settings. */
  inputs: string;
  /** Whether the run that saved a set had those too, and a tree that differs only in source files. */
  fits: (saved: SavedSet) => Promise<boolean>;
}

export function sameDependencies(
  run: { stateDir: string; sandbox: SandboxSettings; profile: Profile; commit: string },
  { store, settings, top }: Lease,
): SameDependencies {
  const { stateDir, sandbox, profile, commit } = run;
  const setting = { ...sandbox, root: store.repository.root, worktrees: settings };
  const steps = [...profile.preparation, ...profile.validation, COMPILERS];
  const inputs = hash("sha256", JSON.stringify(describeSharedInputs(stateDir, setting, steps, top.source)));
  const differsInSource = memoize((base) =>
    changedBetween(store, base, commit).then(
      (paths) => paths.every((path) => SOURCE.test(path) && !isManifest(path)),
      () => false,
    ),
  );
  return {
    inputs,
    fits: async ({ entry, commit: base }) =>
      entry.inputs === inputs && (base === commit || differsInSource(base)),
  };
}

/** Steps that do nothing but download what a manifest pins, and the folders of the home that they put it in. */
const DOWNLOADS = [
  { step: /^go mod download$/, manifest: "go.mod", needsSome: /\brequire\b/, folder: /\/go\/pkg\/mod$/ },
  {
    step: /^cargo fetch( --locked)?$/,
    manifest: "Cargo.lock",
    needsSome: /^source = /m,
    folder: /\/\.cargo\/(registry|git)$/,
  },
];

export function isDownloadStep({ argv }: Step): boolean {
  return DOWNLOADS.some(({ step }) => step.test(argv.join(" ")));
}

/** For a set that fits. Settings can lead downloads to a folder that no set holds, so the usual one must be among its own. */
export function holdsDownloads({ entry }: SavedSet, { argv }: Step, root: string): boolean {
  return DOWNLOADS.some(({ step, manifest, needsSome, folder }) => {
    const file = join(root, manifest);
    if (!step.test(argv.join(" ")) || !inspect(file)?.isFile()) return false;
    const needsNone = !needsSome.test(readFileSync(file, "utf8")) && !inspect(join(root, "go.work"));
    return needsNone || entry.outputs.some((path) => folder.test(path));
  });
}
