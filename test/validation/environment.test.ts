import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { plantHome, project, setEnv, sh } from "./support.ts";

const output = (report) => report.steps.at(-1).output_tail;

test("the environment is an allow-list that the owner can add to", async () => {
  setEnv({
    UNLISTED: "1",
    https_proxy: "http://proxy.invalid:3128",
    GOPROXY: "https://me:hunter@go.invalid",
    APP_ONE: "1",
    NAMED: "2",
  });
  const { run } = await project();
  const sandbox = { sandbox_allow: { env: ["APP_*", "NAMED", "FIXED=a=b", "CI="] } };
  const lines = output(await run({ name: "env", argv: ["env"] }, { sandbox })).split("\n");
  expect(lines).toEqual(
    expect.arrayContaining([
      "GOPROXY=https://go.invalid",
      "APP_ONE=1",
      "NAMED=2",
      "FIXED=a=b",
      "CI=",
      "HUSKY=0",
    ]),
  );
  expect(lines.join()).not.toMatch(/UNLISTED|proxy\.invalid/);
});

test("a secret that the owner passes on is redacted whatever it looks like", async () => {
  setEnv({ REGISTRY_TOKEN: "plain words (here)" });
  const { run, log } = await project();
  const sandbox = { sandbox_allow: { env: ["REGISTRY_TOKEN"] } };
  expect(output(await run(sh('echo "got $REGISTRY_TOKEN"'), { sandbox }))).toBe(
    "got [REDACTED:environment]\n",
  );
  expect(log()).not.toContain("plain words");
});

test("programs in the user's checkout are not on PATH, since they would run unpatched code", async () => {
  const { repo, run } = await project();
  repo.write({ ".venv/bin/stale-tool": { text: "#!/bin/sh\n", executable: true } });
  setEnv({ PATH: `${repo.path(".venv/bin")}:${process.env.PATH}` });
  expect((await run({ name: "tool", argv: ["stale-tool"] })).reason).toBe("spawn_error");
});

test("HOME has the user's toolchains and registry, but not the login", async () => {
  plantHome({
    ".rustup/settings.toml": "stable\n",
    ".npmrc": [
      "registry=https://me:hunter@registry.invalid/",
      "@token:registry=https://scope.invalid/",
      "//registry.invalid/:_authToken=abc",
      "cache=/elsewhere",
      "",
    ].join("\r\n"),
  });
  const { run } = await project();
  const step = sh("cat ~/.rustup/settings.toml ~/.npmrc");
  expect(output(await run(step)).split(/\s+/)).toEqual([
    "stable",
    "registry=https://registry.invalid/",
    "@token:registry=https://scope.invalid/",
    "",
  ]);
  expect(output(await run(step, { sandbox: { sandbox_allow: { read: ["~/.npmrc"] } } }))).toContain(
    "_authToken=abc",
  );
});

test("what a step leaves in HOME reaches the next step, and neither the next run nor the real home", async () => {
  const home = plantHome({});
  const { run } = await project();
  const validation = [sh("mkdir ~/.cache && touch ~/.cache/poison"), sh("test -e ~/.cache/poison")];
  expect((await run({ validation })).status).toBe("PASS");
  expect((await run(validation[1])).status).toBe("FAIL");
  expect(readdirSync(home)).toEqual([".gitconfig"]);
});

test("a test suite can make commits in a temporary repository", async () => {
  const { run } = await project();
  const report = await run(sh('cd "$(mktemp -d)" && git init -q && git commit -q --allow-empty -m Test'));
  expect(report.status).toBe("PASS");
});
