import { expect, test } from "vitest";
import { registryTest } from "../../../src/sandbox/network/registries.ts";
import { sandboxTest } from "../../base/process/support.ts";
import { createRepo, scratch, writeFiles } from "../../support/repo.ts";
import { plantHome, project, setEnv, sh } from "../../validation/support.ts";
import { worktreesOf } from "../../worktree/support.ts";
import { ownersProxy } from "./registry.ts";

const download = (...urls) => ({
  preparation: [sh(urls.map((url) => `curl -fsS ${url}`).join(" && "), "install")],
  validation: [sh("! curl -fsS http://locked.test/a 2>/dev/null")],
});

sandboxTest(
  "preparation reaches the hosts of HEAD's lock file and the owner's mirrors, through their proxy",
  async () => {
    const owner = await ownersProxy({
      "locked.test/a": "1",
      "mirror.test/a": "2",
      "proposed.test/a": "3",
      "127.0.0.1/a": "4",
    });
    plantHome({
      ".npmrc": `registry=http://mirror.test/\n@local:registry=${owner.url}\nproxy=${owner.url}\n`,
    });
    const lock = (host) => ({ "package-lock.json": `{"resolved": "http://${host}/a"}\n` });
    const { repo, run } = await project(lock("locked.test"));
    // With -p, curl opens a tunnel, as for HTTPS.
    const passed = await run(download("http://locked.test/a", "-p http://mirror.test/a", `${owner.url}/a`));
    expect(passed).toMatchObject({ status: "PASS", steps: [{ output_tail: "124" }, {}] });

    const commit = await (await worktreesOf(repo)).propose(lock("proposed.test"));
    const sandbox = { sandbox_allow: { env: [`PATH=/usr/bin:/bin`] } };
    const blocked = await run(download("http://proposed.test/a"), { commit, sandbox });
    expect(blocked).toMatchObject({ status: "INCOMPLETE", reason: "download_failed" });
    expect(owner.requests).not.toContain("proposed.test/a");
    const sandbox_allow = JSON.parse(/"sandbox_allow": (.*)/.exec(blocked.detail)[1]);
    expect(sandbox_allow).toEqual({ hosts: ["proposed.test"] });
    expect(
      (await run(download("http://proposed.test/a"), { commit, sandbox: { sandbox_allow } })).status,
    ).toBe("PASS");
  },
);

test("a registry is where a package comes from, and not any site that a lock file mentions", async () => {
  const repo = createRepo({
    "web/package-lock.json":
      '{"resolved": "https://npm.test/a.tgz",\n"funding": {\n"url": "https://funding.test"},\n"resolved": "http://169.254.1.1/a"}',
    "yarn.lock": '  resolved "https://yarn.test:8443/a.tgz"\n  resolution: "b@https://berry.test/b.tgz"\n',
    "pnpm-lock.yaml":
      "    resolution: {tarball: https://pnpm.test/a.tgz}\n    deprecated: see https://blog.test\n",
    "bun.lock": '    "a": ["a@1.0.0", "https://bun.test/a.tgz", {}, "sha512-a"],\n',
    "Cargo.lock": 'source = "sparse+https://cargo.test/index/"\n',
    "uv.lock": 'sdist = { url = "https://uv.test/a.tar.gz" }\n',
    "Gemfile.lock": "  remote: https://gems.test/\n",
    "requirements-dev.txt": "--extra-index-url https://pip.test/simple\n# https://comment.test\n",
    "pom.xml":
      "<url>https://home.test</url>\n<repositories>\n<url>https://maven.test/m2</url>\n</repositories>\n",
    "build.gradle.kts": 'maven { url = uri("https://gradle.test/m2") }\n',
  });
  repo.write({ "Cargo.lock": 'source = "sparse+https://uncommitted.test/"\n' });
  const tools = scratch();
  writeFiles(tools, { npm: { text: "#!/bin/sh\necho https://reported.test/\n", executable: true } });
  setEnv({ HOME: tools });
  const isRegistry = registryTest(repo, { PATH: tools });
  const admitted = async (names, port = 443) =>
    (await Promise.all(names.map(async (name) => ((await isRegistry(name, port)) ? [name] : [])))).flat();
  const registries = "npm berry pnpm bun cargo uv gems pip maven gradle reported"
    .split(" ")
    .map((name) => `${name}.test`);
  const others = "funding blog comment home uncommitted yarn".split(" ").map((name) => `${name}.test`);
  expect(await admitted([...registries, ...others, "github.com"])).toEqual(registries);
  expect(await admitted(["yarn.test", "npm.test"], 8443)).toEqual(["yarn.test"]);
  expect(await admitted(["169.254.1.1"], 80)).toEqual([]);
});
