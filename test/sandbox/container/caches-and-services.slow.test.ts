import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import which from "which";
import { writeFiles } from "../../support/repo.ts";
import { CACHE_SCENE } from "../../validation/cache-scene.ts";
import { BIN, lacksDatabases, SERVICES_SCENE } from "../../validation/services-scene.ts";
import { addBusybox, IMAGES, lacksEngine } from "./engine.ts";
import { openContained, profile, useEngine } from "./support.ts";

const [LDD, ...REDIS] = ["ldd", "redis-server", "redis-cli"].map((name) =>
  which.sync(name, { nothrow: true }),
);
const { PATH } = process.env;

/** Debian's PostgreSQL and this machine's Redis, with their libraries. */
function addDatabases(root) {
  addBusybox(root);
  const modules = ["plpgsql.so", "dict_snowball.so"].map((name) => join(BIN, "../lib", name));
  const programs = [
    ...["initdb", "postgres", "psql"].map((name) => BIN + name),
    ...REDIS.map((file) => realpathSync(file)),
  ];
  const libraries = execFileSync(LDD, [...programs, ...modules], { encoding: "utf8", env: { PATH } }).match(
    /\/\S+(?= \()/g,
  );
  const data = readdirSync("/usr/share/postgresql")
    .map((name) => `/usr/share/postgresql/${name}`)
    .concat("/usr/share/zoneinfo/UTC");
  for (const file of new Set([...programs, ...modules, ...libraries, ...data]))
    cpSync(file, join(root, file), { dereference: true, recursive: true });
  writeFiles(root, {
    "etc/passwd": "root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n",
    "bin/redis-server": { symlink: programs[3] },
    "bin/redis-cli": { symlink: programs[4] },
  });
  execFileSync("chmod", ["-R", "a+rX", root], { env: { PATH } });
}

describe.skipIf(lacksEngine)("in a container", { timeout: 900_000 }, () => {
  const engine = useEngine();

  test("only HEAD fills the caches, and no proposal can poison them", () =>
    CACHE_SCENE({ container: { engine: "podman", image: IMAGES.busybox } }));

  test("a preparation that needs more than its key runs on the whole tree", async () => {
    const validation = profile(["cat deps/list"], ["mkdir deps; echo p*/a* >deps/list"], {
      cache: {},
      evidence_seconds: 0,
    });
    const gate = openContained({ "plugins/a.js": "" }, { validation });
    expect(await gate.check({ "f.txt": "new\n" })).toMatchObject({
      status: "PASS",
      not_cached: expect.stringContaining("deps/list"),
      steps: [{}, { output_tail: "plugins/a.js\n" }],
    });
  });

  test.skipIf(lacksDatabases)(
    "PostgreSQL and Redis are new for each validation, and kept for commands",
    () => {
      engine.importImage("localhost/databases", addDatabases);
      return SERVICES_SCENE({ container: { engine: "podman", image: "localhost/databases" } });
    },
  );
});
