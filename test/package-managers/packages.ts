// What the stand-in registries serve.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { scratch, writeFiles } from "../support/repo.ts";

export function archive(files, format = "tar") {
  const folder = scratch();
  writeFiles(join(folder, "in"), files);
  const tops = [...new Set(Object.keys(files).map((path) => path.split("/")[0]))];
  const [program, ...args] = format === "tar" ? ["tar", "-czf"] : ["python3", "-m", "zipfile", "-c"];
  execFileSync(program, [...args, "../out", ...tops], { cwd: join(folder, "in") });
  return readFileSync(join(folder, "out"));
}

/** Tests have a home of their own, which has no toolchain. */
export const RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(userInfo().homedir, ".rustup");
export const CARGO_MIRROR =
  '[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "sparse+http://crates.test/"\n';

export const cargoManifest = (name, more = "") =>
  `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n${more}`;

/** Version 1.0.0 of each crate, from its files. A name has at least four letters. */
export function crates(filesByName) {
  const served = { "crates.test/config.json": '{"dl": "http://crates.test/dl"}' };
  for (const [name, files] of Object.entries<any>(filesByName)) {
    const all = Object.entries({ "Cargo.toml": cargoManifest(name), ...files });
    const crate = archive(Object.fromEntries(all.map(([path, text]) => [`${name}-1.0.0/${path}`, text])));
    const entry = { name, vers: "1.0.0", deps: [], cksum: hash("sha256", crate), features: {} };
    served[`crates.test/${name.slice(0, 2)}/${name.slice(2, 4)}/${name}`] = JSON.stringify(entry);
    served[`crates.test/dl/${name}/1.0.0/download`] = crate;
  }
  return served;
}

export const GO_MIRROR = { GOPROXY: "http://modules.test", GOSUMDB: "off" };

/** One version of `go.test/double`. */
export function goModule(version) {
  const mod = "module go.test/double\n";
  const address = `modules.test/go.test/double/@v/${version}`;
  return {
    [`${address}.info`]: JSON.stringify({ Version: version }),
    [`${address}.mod`]: mod,
    [`${address}.zip`]: zipOf({ [`go.test/double@${version}/go.mod`]: mod }),
  };
}

/** Go refuses a module's archive if it has entries for folders. */
function zipOf(files) {
  const write = `import json, sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as z: [z.writestr(*each) for each in json.load(sys.stdin).items()]`;
  const file = join(scratch(), "out.zip");
  execFileSync("python3", ["-c", write, file], { input: JSON.stringify(files) });
  return readFileSync(file);
}
