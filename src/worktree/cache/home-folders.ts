import { join } from "node:path";
import type { SlotLayout } from "../lease.ts";

// The folders of a run's home that outlast it. Each is keyed by a package's version or by content, so what it holds
// saves time and decides nothing. Gradle's build cache is not among them: it replays a test's result by the inputs that
// the build declares.

const paths = (...lines: string[]): string[] => lines.flatMap((line) => line.split(" "));

/** Downloads that a build reads where they lie. */
export const READ_BY_BUILDS = paths(
  "go/pkg/mod go/pkg/sumdb .cargo/registry .cargo/git .m2/repository .m2/wrapper",
  ".gradle/caches/modules-2 .gradle/wrapper .nuget/packages",
);

/** Downloads that an installer copies into the worktree, unless it is Yarn with Plug'n'Play. */
const READ_BY_INSTALLERS = paths(
  ".npm/_cacache .cache/node-gyp .cache/pnpm .local/share/pnpm/store .bun/install/cache",
  ".cache/yarn .yarn/berry/cache",
  ".cache/pip .cache/uv .cache/pypoetry/cache .cache/pypoetry/artifacts .cache/pdm .cache/composer .bundle/cache",
  "Library/Caches/Yarn Library/Caches/node-gyp Library/Caches/pnpm Library/pnpm/store Library/Caches/pip",
  "Library/Caches/pypoetry/cache Library/Caches/pypoetry/artifacts Library/Caches/composer",
);

export const GO_BUILDS = paths(".cache/go-build Library/Caches/go-build");

export const CACHE_FOLDERS = [
  ...READ_BY_BUILDS,
  ...READ_BY_INSTALLERS,
  ...GO_BUILDS,
  ...paths(".cache/ccache .ccache Library/Caches/ccache"),
];

/** Logs and the like, which nothing reads back. */
export const INSTALLERS_NOTES = paths(".npm/_logs .npm/_update-notifier-last-checked .local/state/pnpm");

/** A shell function. A folder that the owner has opened to the sandbox is a link in the home, and stays theirs. */
export const IS_OWN_FOLDER = `pg_is_own() { [ -d "$1" ] && [ "$(cd "$1" && pwd -P)" = "$(pwd -P)/$1" ]; }`;

/**
 * A script that takes out of the caches of the home `$1` all that says something of the project itself: Go's test results
 * (as `go clean -testcache` does), what `mvn install` put there, Maven's failed lookups, and uv's builds of local folders.
 */
export const FORGET_PROJECT = `cd "$1"; ${IS_OWN_FOLDER}
for pg_folder in ${GO_BUILDS.join(" ")}; do
  ! pg_is_own $pg_folder || echo "$(($(date +%s) + 1))000000000" >$pg_folder/testexpire.txt
done
if pg_is_own .m2/repository; then
  find .m2/repository -name '*.lastUpdated' -type f -exec rm -f {} +
  pg_installed=$(find .m2/repository -name maven-metadata-local.xml -type f)
  echo "$pg_installed" | while IFS= read -r pg_file; do
    if grep -qs '<versions>' "$pg_file"; then rm -rf "\${pg_file%/*}"; else rm -f "$pg_file"; fi
  done
fi
! pg_is_own .cache/uv || rm -rf .cache/uv/sdists-*/path .cache/uv/sdists-*/editable .cache/uv/environments-*`;

export function homeOf({ temp }: SlotLayout): string {
  return join(temp, "home");
}
