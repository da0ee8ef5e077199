// Records what a built release stores: npx tsx test/released/record.ts PATH/dist/patchgate.js
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { onStage } from "./stage.ts";
import { fixtureOf } from "./state-archive.ts";
import { writeState } from "./state-scenes.ts";

const [release] = process.argv.slice(2);
if (!release) throw new Error("Give the path of a built release's dist/patchgate.js.");

const archive = await onStage(resolve(release), writeState);
const lines = Object.entries(archive).map(
  ([key, value]) => `${JSON.stringify(key)}: ${JSON.stringify(value)}`,
);
writeFileSync(fixtureOf(archive.version), `{\n${lines.join(",\n")}\n}\n`);
