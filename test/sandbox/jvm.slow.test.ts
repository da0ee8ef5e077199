import { existsSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { expect, test } from "vitest";
import { scratch, writeFiles } from "../support/repo.ts";
import { plantHome } from "../validation/support.ts";
import { openInstance } from "./support.ts";

const mavenTest = test.skipIf(which.sync("mvn", { nothrow: true }) === null && !process.env.CI);

const POM = `<project><modelVersion>4.0.0</modelVersion>
  <groupId>g</groupId><artifactId>a</artifactId><version>1</version></project>`;

mavenTest.each(["auto", "off"])(
  "with sandbox %s, Maven has the private home, with the mirror and no login",
  async (sandbox) => {
    plantHome({
      ".m2/settings.xml": `<settings><servers><server><id>m</id><password>planted</password></server></servers>
      <mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>file:///no-mirror</url></mirror></mirrors></settings>`,
    });
    const { sh, worktree } = await openInstance(
      { sandbox },
      { stateDir: join(scratch(), "Application Support") },
    );
    writeFiles(worktree.path, { "pom.xml": POM });
    expect(await sh("mvn -B -o validate")).toContain("BUILD SUCCESS");
    expect(existsSync(join(worktree.tempDir, "home/.m2/repository"))).toBe(true);
    const output = await sh("mvn -B -o compile; cat ~/.m2/settings.xml");
    expect(output).toContain("m (file:///no-mirror)");
    expect(output).not.toContain("planted");
  },
);
