import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { publicCopy } from "../../src/sandbox/public-etc.ts";
import { fingerprint, scratch, writeFiles } from "../support/repo.ts";

const names = (folder) => Object.keys(fingerprint(folder)).toSorted();

describe.skipIf(process.platform === "win32")("the public copy of a folder", () => {
  function system() {
    const [folder, home] = [scratch(), scratch()];
    writeFiles(folder, {
      hosts: "a\n",
      secret: "dummy\n",
      "open/list": "b\n",
      "closed/key": "dummy\n",
      link: { symlink: "secret" },
    });
    chmodSync(join(folder, "secret"), 0o640);
    chmodSync(join(folder, "closed"), 0o750);
    return { folder, copy: () => publicCopy(folder, home) };
  }

  test("has only what any user may read, and links as links", () => {
    const { folder, copy } = system();
    const { hosts, link, "open/list": list } = fingerprint(folder);
    expect(names(copy())).toEqual(["hosts", "link", "open", "open/list"]);
    expect(fingerprint(copy())).toMatchObject({ hosts, link, "open/list": list });
  });

  test("follows edits, new permissions, and a folder that becomes a file", () => {
    const { folder, copy } = system();
    copy();
    rmSync(join(folder, "open"), { recursive: true });
    writeFiles(folder, { open: "now a file\n", "new/list": "c\n" });
    chmodSync(join(folder, "hosts"), 0o600);
    chmodSync(join(folder, "closed"), 0o755);
    expect(names(copy())).toEqual(["closed", "closed/key", "link", "new", "new/list", "open"]);
    writeFiles(folder, { open: "edited\n" });
    expect(fingerprint(copy()).open).toBe(fingerprint(folder).open);
  });
});
