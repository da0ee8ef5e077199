// Plays an agent's side of a transcript: node replay.mjs FILE. It fails when the client departs from its side.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const kind = (message) => JSON.stringify([message.id, message.method, message.type, message.result]);

for (const line of readFileSync(process.argv[2], "utf8").trimEnd().split("\n")) {
  const { agent, client } = JSON.parse(line.replaceAll("{repo}", process.cwd()));
  if (agent) {
    console.log(JSON.stringify(agent));
    continue;
  }
  const { value } = await input.next();
  if (kind(JSON.parse(value)) !== kind(client)) throw new Error(`Expected ${kind(client)}, got ${value}`);
}
while (!(await input.next()).done);
