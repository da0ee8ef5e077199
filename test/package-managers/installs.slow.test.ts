// Real package managers install from stand-in registries, which only the owner's proxy can reach.
import { execFile, execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { chmodSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { ownersProxy } from "../sandbox/network/registry.ts";
import { PROGRAM } from "../support/gate.ts";
import { lacks } from "../support/programs.ts";
import { createRepo, writeFiles } from "../support/repo.ts";
import {
  archive,
  CARGO_MIRROR,
  cargoManifest,
  crates,
  GO_MIRROR,
  goModule,
  RUSTUP_HOME,
} from "./packages.ts";

vi.setConfig({ testTimeout: 600_000 });

const NOBODY = 65_534;
const installed = (path) => join(import.meta.dirname, "node_modules", path);
const step = (...argv) => ({ name: argv[0], argv });

/** Package managers would otherwise wait for minutes between their attempts. */
const ONE_ATTEMPT =
  "npm_config_fetch_retries=0 pnpm_config_fetch_retries=0 YARN_HTTP_RETRY=0 PIP_RETRIES=1 CARGO_NET_RETRY=0".split(
    " ",
  );
const ARCHIVE = /\.(tgz|whl|zip|pom)$|download$/;

/**
 * What `patchgate validate` on HEAD asks for, with nothing configured but the profile. As the present user, it also
 * checks that the next commit downloads nothing, and what each kind of outage gives.
 */
async function validate(project: any, uid?) {
  const { files, home: settings = {}, served, profile, tools = {}, env = {}, afterFirst } = project;
  const owner = await ownersProxy(served);
  const repo = createRepo(files);
  const [home, bin] = [join(repo.outside, "home"), join(repo.outside, "tools/bin")];
  writeFiles(bin, { ".keep": "", ...tools });
  const config = JSON.stringify({ workspaces: [{ root: repo.root, validation: profile }] });
  writeFiles(home, { ...settings, ".config/patchgate/config.json": config });
  chmodSync(repo.outside, 0o755);
  if (uid) execFileSync("chown", ["-Rh", `${uid}:${uid}`, repo.outside]);
  const variables = { HOME: home, PATH: `${bin}:${process.env.PATH}`, HTTP_PROXY: owner.url, ...env };
  const options = { cwd: repo.root, env: variables, uid, gid: uid };
  async function run(...flags) {
    const argv = [PROGRAM, "validate", "--json", ...flags];
    const { stdout } = await promisify(execFile)(process.execPath, argv, options).catch((error) => error);
    return JSON.parse(stdout);
  }
  const first = await run();
  expect(first, JSON.stringify(first)).toMatchObject({ status: "PASS", sandboxed: true });
  afterFirst?.(first);
  const requests = owner.requests.splice(0);
  if (uid) return requests;

  repo.commit({ "notes.md": "edited\n" });
  expect((await run()).status).toBe("PASS");
  expect.soft(owner.requests.filter((path) => ARCHIVE.test(path))).toEqual([]);

  const workspace = { root: repo.root, validation: profile, sandbox_allow: { env: ONE_ATTEMPT } };
  writeFiles(home, { ".config/patchgate/config.json": JSON.stringify({ workspaces: [workspace] }) });
  for (const outage of [503, 429, "cut", 404] as const) {
    owner.outage = outage;
    const { status, reason, steps } = await run("--rerun");
    expect
      .soft(reason ?? status, `${outage}: ${steps.at(-1)?.output_tail}`)
      .toBe(outage === 404 ? "FAIL" : "download_failed");
  }
  return requests;
}

function npmRegistry() {
  const manifest = { name: "double", version: "1.0.0" };
  const tarball = archive({
    "package/package.json": JSON.stringify(manifest),
    "package/index.js": "module.exports = (n) => 2 * n;\n",
  });
  const dist = { tarball: "http://npm.test/double/-/double-1.0.0.tgz", shasum: hash("sha1", tarball) };
  const about = {
    name: "double",
    "dist-tags": { latest: "1.0.0" },
    versions: { "1.0.0": { ...manifest, dist } },
  };
  return {
    "npm.test/double": JSON.stringify({ ...about, time: { "1.0.0": "2020-01-01T00:00:00Z" } }),
    "npm.test/double/-/double-1.0.0.tgz": tarball,
  };
}

const NPMRC = { ".npmrc": "registry=http://npm.test/\naudit=false\n" };
const YARNRC = "npmRegistryServer: http://npm.test\nunsafeHttpWhitelist: [npm.test]\n";
/** Yarn 4 would rewrite it in this form. */
const MANIFEST = `${JSON.stringify({ name: "app", dependencies: { double: "1.0.0" } }, null, 2)}\n`;
const MANAGERS = {
  npm: { argv: ["npm", "install"], home: NPMRC },
  pnpm: {
    argv: ["pnpm", "install"],
    home: NPMRC,
    program: join(PROGRAM, "../../node_modules/pnpm/bin/pnpm.cjs"),
  },
  "Yarn 1": {
    argv: ["yarn", "install"],
    home: { ".yarnrc": 'registry "http://npm.test/"\ndisable-self-update-check true\n' },
    program: installed("yarn/bin/yarn.js"),
  },
  "Yarn 4": {
    argv: ["yarn", "install", "--no-immutable"],
    home: { ".yarnrc.yml": `${YARNRC}nodeLinker: node-modules\n` },
    program: installed("@yarnpkg/cli-dist/bin/yarn.js"),
  },
  Bun: {
    argv: ["bun", "install"],
    home: { ".bunfig.toml": '[install]\nregistry = "http://npm.test/"\n' },
    program: installed("@oven/bun-linux-x64/bin/bun"),
  },
};

describe.each([
  ["the present user", undefined],
  ["an ordinary user", NOBODY],
])("as %s", (_, uid) => {
  test.skipIf(uid && process.getuid?.() !== 0 && !process.env.CI).each(Object.keys(MANAGERS))(
    "%s",
    async (name) => {
      const { argv, home, program } = MANAGERS[name];
      const requests = await validate(
        {
          files: { "package.json": MANIFEST },
          home,
          served: npmRegistry(),
          tools: program && { [argv[0]]: { symlink: program } },
          profile: {
            preparation: [step(...argv)],
            validation: [step("node", "-e", 'assert.equal(require("double")(2), 4)')],
          },
        },
        uid,
      );
      expect(requests).toContain("npm.test/double/-/double-1.0.0.tgz");
    },
  );
});

test("Yarn 4 with Plug'n'Play finds its packages although the preparation asks for a cache", async () => {
  const { argv, program } = MANAGERS["Yarn 4"];
  const requests = await validate({
    files: { "package.json": MANIFEST },
    home: { ".yarnrc.yml": YARNRC },
    served: npmRegistry(),
    tools: { yarn: { symlink: program } },
    profile: {
      preparation: [step(...argv)],
      validation: [step("yarn", "node", "-e", 'assert.equal(require("double")(2), 4)')],
      cache: { outputs: [".pnp.cjs", ".yarn"] },
    },
    // A hit would bring back `.pnp.cjs`, but not what it leads to.
    afterFirst: (report) => expect(report.not_cached).toContain("Plug'n'Play"),
  });
  expect(requests).toContain("npm.test/double/-/double-1.0.0.tgz");
});

test.skipIf(lacks("python3", "-m", "ensurepip", "--version"))("pip", async () => {
  const wheel = "double-1.0-py3-none-any.whl";
  const requests = await validate({
    files: { "requirements.txt": "double\n" },
    home: { ".config/pip/pip.conf": "[global]\nindex-url = http://pypi.test/\ntrusted-host = pypi.test\n" },
    served: {
      "pypi.test/double/": `<a href="/${wheel}">${wheel}</a>`,
      [`pypi.test/${wheel}`]: archive(
        {
          "double.py": "",
          "double-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: double\nVersion: 1.0\n",
          "double-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
          "double-1.0.dist-info/RECORD": "",
        },
        "zip",
      ),
    },
    env: { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` },
    profile: {
      preparation: [
        step("python3", "-m", "venv", ".venv"),
        step(".venv/bin/pip", "install", "-r", "requirements.txt"),
      ],
      validation: [step(".venv/bin/python", "-c", "import double")],
    },
  });
  expect(requests).toContain(`pypi.test/${wheel}`);
});

test.skipIf(lacks("mvn", "--version"))("Maven, whose JVM ignores the proxy's variables", async () => {
  const pom = (rest) =>
    `<project><modelVersion>4.0.0</modelVersion><packaging>pom</packaging>${rest}</project>`;
  const parent = "<groupId>g</groupId><artifactId>parent</artifactId><version>1</version>";
  const mirror = "<mirror><id>m</id><mirrorOf>*</mirrorOf><url>http://maven.test</url></mirror>";
  const requests = await validate({
    files: { "pom.xml": pom(`<parent>${parent}<relativePath/></parent><artifactId>app</artifactId>`) },
    home: { ".m2/settings.xml": `<settings><mirrors>${mirror}</mirrors></settings>` },
    served: { "maven.test/g/parent/1/parent-1.pom": pom(parent) },
    profile: {
      preparation: [step("mvn", "-B", "validate")],
      validation: [step("mvn", "-B", "--offline", "validate")],
    },
  });
  expect(requests).toContain("maven.test/g/parent/1/parent-1.pom");
});

test.skipIf(lacks("cargo", "--version"))("cargo, with a target folder that the owner has moved", async () => {
  const requests = await validate({
    files: {
      "Cargo.toml": `${cargoManifest("app")}[dependencies]\ndouble = "1"\n`,
      "src/lib.rs": "extern crate double;\n",
    },
    home: { ".cargo/config.toml": `[build]\ntarget-dir = "/usr/target"\n${CARGO_MIRROR}` },
    served: crates({ double: { "src/lib.rs": "" } }),
    env: { RUSTUP_HOME },
    profile: { preparation: [step("cargo", "fetch")], validation: [step("cargo", "check", "--offline")] },
  });
  expect(requests).toContain("crates.test/dl/double/1.0.0/download");
});

test.skipIf(lacks("go", "version"))("Go", async () => {
  const requests = await validate({
    files: { "go.mod": "module app\n\ngo 1.18\n\nrequire go.test/double v1.0.0\n", ".gitignore": "go.sum\n" },
    served: goModule("v1.0.0"),
    env: GO_MIRROR,
    profile: {
      preparation: [step("go", "mod", "download", "all")],
      validation: [step("go", "mod", "verify")],
    },
  });
  expect(requests).toContain("modules.test/go.test/double/@v/v1.0.0.zip");
});
