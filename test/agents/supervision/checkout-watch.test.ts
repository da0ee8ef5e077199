import { expect, test } from "vitest";
import { createRepo } from "../../support/repo.ts";
import { scripted, withAgent } from "./support.ts";

test("watching the checkout gives a clean filter no place to write in the user's git dir", async () => {
  const clean = `touch "$(git rev-parse --git-dir)/filtered-$$"; cat`;
  const repo = createRepo(
    { ".gitattributes": "f.txt filter=noting\n", "f.txt": "1\n" },
    { config: { "filter.noting.clean": clean } },
  );
  repo.write({ "f.txt": "2\n" });
  const before = repo.fingerprint();
  const gate = await withAgent(scripted(`write("g.txt", "x")`), { repo, policy: { sandbox: "off" } });

  const result = await gate.result(await gate.generate());
  expect(result).toMatchObject({ state: "completed", confined: false });
  expect(result).not.toHaveProperty("checkout_changed");
  expect(repo.fingerprint()).toEqual(before);
});

test("a commit made in the checkout meanwhile is reported by its paths", async () => {
  const repo = createRepo();
  const agent = scripted(`write("g.txt", "x"); write("${repo.path("f.txt")}", "committed");
    require("node:child_process").execSync("git commit -qam Meanwhile", { cwd: "${repo.root}" });`);
  const gate = await withAgent(agent, { repo, policy: { sandbox: "off" } });
  expect((await gate.result(await gate.generate())).checkout_changed).toEqual(["f.txt"]);
});
