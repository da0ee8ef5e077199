// A stage's files and database as JSON that can be unpacked in any folder, on any day. Only what names the
// folder, the day or the machine is changed, by the release's own rules.
import { isUtf8 } from "node:buffer";
import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { REPOSITORIES } from "./stage.ts";

const LEFT_OUT = /^(bin|home)\b|patchgate\.db/;
const TIMESTAMP = /\b\d{13}\b/g;
/** Where the release was installed, which `init` writes into the configuration. */
const INSTALLED = /file:\/\/[^"]*(?=\/docs\/config\.schema\.json)/;
const PROCESS = /\b(\d+@)[0-9a-f]{8}(-\d+)/g;

/** The archive of what the release with this version of the database stored. */
export const fixtureOf = (version) =>
  join(import.meta.dirname, `../fixtures/released/schema-${version}.json`);

/** Each placeholder, with what it stands for in `folder`. The private store's name holds a hash of its root. */
function places(folder) {
  const stores = REPOSITORIES.map((repo) => [
    `{store of ${repo.replace("/", " ")}}`,
    hash("sha256", join(folder, repo)).slice(0, 12),
  ]);
  return [["{folder}", folder], ...stores];
}

export function packState(folder, db) {
  // No machine has this boot id, so no process of today can be taken for one of these.
  const general = (text) =>
    places(folder).reduce(
      (all, [mark, value]) => all.replaceAll(value, mark),
      text
        .replace(INSTALLED, "file:///usr/lib/node_modules/patchgate")
        .replace(PROCESS, (_, pid, ticks) => `${pid}00000000${ticks}`),
    );
  const archive = { recorded_at: Date.now(), version: db.prepare("PRAGMA user_version").get().user_version };
  const objects = db.prepare("SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL").all();
  archive["schema"] = objects.map(({ sql }) => sql);
  const cell = (value) =>
    typeof value === "string"
      ? general(value)
      : value instanceof Object
        ? { blob: Buffer.from(value).toString() }
        : value;
  for (const { name } of objects.filter(({ type }) => type === "table")) {
    const rows = db.prepare(`SELECT * FROM ${name}`).all();
    archive[`table ${name}`] = rows.map((row) =>
      Object.fromEntries(Object.entries(row).map(([key, value]) => [key, cell(value)])),
    );
  }

  const inodes = new Map();
  for (const found of fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
    const stats = fs.lstatSync(join(folder, found));
    if (LEFT_OUT.test(found) || !(stats.isFile() || stats.isDirectory())) continue;
    const path = general(found);
    const bytes = stats.isFile() && fs.readFileSync(join(folder, found));
    const content = !bytes
      ? {}
      : inodes.has(stats.ino)
        ? { link: inodes.get(stats.ino) }
        : isUtf8(bytes)
          ? { text: general(bytes.toString()) }
          : { base64: bytes.toString("base64") };
    inodes.set(stats.ino, path);
    archive[`file ${path}`] = { mode: (stats.mode & 0o777).toString(8), ...content };
  }
  return archive;
}

export function unpackState(archive, folder) {
  const particular = (text) =>
    places(folder).reduce((all, [mark, value]) => all.replaceAll(mark, value), text);
  const entries = (kind) =>
    Object.entries<any>(archive)
      .filter(([key]) => key.startsWith(`${kind} `))
      .map(([key, value]) => [key.slice(kind.length + 1), value]);

  for (const [path, { mode, link, text, base64 }] of entries("file")) {
    const target = join(folder, particular(path));
    const content = text === undefined ? base64 && Buffer.from(base64, "base64") : particular(text);
    fs.mkdirSync(dirname(target), { recursive: true });
    if (link) fs.linkSync(join(folder, particular(link)), target);
    else if (content === undefined) fs.mkdirSync(target, { mode });
    else fs.writeFileSync(target, content, { mode });
  }

  const age = Date.now() - archive.recorded_at;
  const literal = (value) =>
    value?.blob !== undefined
      ? `x'${Buffer.from(value.blob).toString("hex")}'`
      : typeof value === "string"
        ? `'${particular(value).replaceAll("'", "''")}'`
        : String(value);
  const inserts = entries("table").flatMap(([table, rows]) =>
    rows.map((row) => {
      const moved = table === "approvals" ? { ...row, digest: approvalDigest(row, particular) } : row;
      return `INSERT INTO ${table} VALUES (${Object.values(moved).map(literal).join(", ")})`.replace(
        TIMESTAMP,
        (time) => String(Number(time) + age),
      );
    }),
  );
  const statements = [
    "PRAGMA journal_mode = WAL",
    "BEGIN",
    ...archive.schema,
    ...inserts,
    `PRAGMA user_version = ${archive.version}`,
    "COMMIT",
  ];
  // The writer is killed, so the rows lie in the write-ahead log, as they do after a crash.
  const script = `new (require("libsql"))(process.argv[1]).exec(fs.readFileSync(0, "utf8")); process.kill(process.pid, "SIGKILL")`;
  const { stderr } = spawnSync(process.execPath, ["-e", script, join(folder, "state/patchgate.db")], {
    input: statements.join(";\n"),
    cwd: import.meta.dirname,
  });
  if (stderr.length > 0) throw new Error(stderr.toString());
}

function approvalDigest({ action, root, task_id, content }, particular) {
  return hash("sha256", JSON.stringify([action, particular(root), task_id, JSON.parse(content)]));
}
