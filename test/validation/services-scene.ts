// Real databases as services, wherever steps run.
import { existsSync, readdirSync } from "node:fs";
import { expect } from "vitest";
import { openCommands } from "../commands/support.ts";
import { lacks } from "../support/programs.ts";
import { createRepo } from "../support/repo.ts";
import { sh } from "./support.ts";

const DEBIAN = "/usr/lib/postgresql";
export const BIN = existsSync(DEBIAN) ? `${DEBIAN}/${readdirSync(DEBIAN).at(-1)}/bin/` : "";

const POSTGRES = {
  name: "postgres",
  argv: [
    "sh",
    "-c",
    `d=$(mktemp -d) && ${BIN}initdb -D "$d" -U app -A trust -E UTF8 --no-sync &&
      echo 'CREATE DATABASE "shop"' | ${BIN}postgres --single -D "$d" postgres &&
      exec ${BIN}postgres -D "$d" -k "$d" -F -p 54329`,
  ],
  port: 54_329,
};
const REDIS = {
  name: "redis",
  argv: ["redis-server", "--port", "63799", "--save", "", "--appendonly", "no"],
  port: 63_799,
};
const sql = (text) => `${BIN}psql -qAt postgres://app:any@localhost:54329/shop -c '${text}'`;
const COUNT = "redis-cli -p 63799 incr runs";

export const lacksDatabases = lacks(`${BIN}initdb`, "--version") || lacks("redis-server", "--version");

export async function SERVICES_SCENE(policy) {
  const validation = {
    services: [POSTGRES, REDIS],
    validation: [sh(`${sql("create table t (n int)")} && ${COUNT}`, "migrate"), sh(`${COUNT} && sh test.sh`)],
  };
  const gate = openCommands({ ...policy, validation }, createRepo({ "test.sh": "true\n" }));
  const check = async (script) => {
    const id = await gate.propose({ "test.sh": `${script}\n` });
    const { status, reason, detail, steps } = await gate.validate(id);
    return [reason ? detail : status, steps.map(({ output_tail }) => output_tail.split("\n")[0])];
  };
  expect(await check(sql("insert into t values (1)"))).toEqual(["PASS", ["1", "2"]]);
  expect(await check(sql("select * from missing"))).toEqual(["FAIL", ["1", "2"]]);

  const run = async (script) => (await gate.run({ argv: ["sh", "-c", script] })).output;
  expect(await run(`${sql("create table t (n int); insert into t values (7)")}; ${COUNT}`)).toBe("1\n");
  expect(await run(`${sql("select n from t")}; ${COUNT}`)).toBe("7\n2\n");
}
