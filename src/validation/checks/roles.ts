import { posix } from "node:path";
import { isSource, mayHoldTests } from "../findings/test-syntax.ts";

/**
 * What a file is to the tests. A `test` holds them, `support` is a fixture, snapshot or helper, and `settings` say how
 * they are run. These three are the tests' side of a tree, and `source` and `other` are the side of the code.
 */
export type Role = "test" | "support" | "settings" | "dependencies" | "source" | "docs" | "other";

const SUPPORT =
  /(?:^|\/)(?:tests?|specs?|e2e|__tests__|__mocks__|__snapshots__|__fixtures__|snapshots|fixtures|testdata|test[_-](?:data|fixtures|utils))\/|\.(?:snap|snapshot|golden|ambr)$|(?:^|\/)(?:conftest\.py|setupTests\.\w+)$/;

const RUNNER_SETTINGS =
  /(?:^|\/)(?:(?:jest|vitest|playwright|cypress|karma|ava)\.(?:config|conf|workspace|setup)\.\w+|\.mocharc\.\w+|mocha\.opts|bunfig\.toml|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|sitecustomize\.py|\.rspec|phpunit\.xml(?:\.dist)?|(?:run[_-]?tests?|tests?|check)\.(?:sh|bat|ps1)|scripts?\/test)$/;

const DEPENDENCIES =
  /(?:^|\/)(?:package(?:-lock)?\.json|pnpm-(?:lock|workspace)\.yaml|go\.(?:mod|sum)|requirements[\w.-]*\.txt|[\w.]+\.lockb?)$/;

const DOCS =
  /\.(?:md|mdx|rst|adoc)$|^(?:docs?|examples?|bench(?:marks?)?|\.github)\/|(?:^|\/)(?:LICEN[CS]E|CHANGE(?:S|LOG)|AUTHORS|NOTICE|NEWS|HISTORY|README)(?:\.txt)?$/;

/** Code that configures a tool, or that only declares types. No test is expected to run it. */
const NOT_PRODUCT =
  /(?:^|\/)(?:[\w.-]*\.config\.[cm]?[jt]s|\.\w+rc\.[cm]?js|setup\.py|build\.rs)$|\.d\.[cm]?ts$/;

export function roleOf(path: string): Role {
  if (RUNNER_SETTINGS.test(path)) return "settings";
  if (isNamedAsTest(path)) return "test";
  if (SUPPORT.test(path)) return "support";
  // `mayHoldTests` counts every Rust file in, and those outside `tests` are source all the same.
  if (mayHoldTests(path) && !path.endsWith(".rs")) return "test";
  if (DEPENDENCIES.test(path)) return "dependencies";
  if (DOCS.test(path)) return "docs";
  return isSource(path) && !NOT_PRODUCT.test(path) ? "source" : "other";
}

/** The names by which runners find their files. */
export function isNamedAsTest(path: string): boolean {
  return /[.-](?:test|spec)(?:-d)?\.[cm]?[jt]sx?$|^test_.*\.py$|_test\.(?:py|go)$|\wTests?\.(?:java|kt)$/.test(
    posix.basename(path),
  );
}

export function isOfTests(role: Role): boolean {
  return role === "test" || role === "support" || role === "settings";
}
