import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { TOOL_SETS } from "../../src/mcp/tool-sets.ts";
import { TOOLS } from "../../src/mcp/tools.ts";
import { createSite, EDIT, openServer } from "../support/gate.ts";

const serving = (set) => createSite().connect({ args: ["serve", "--tools", set] });

const PORTABLE_KEYWORDS = [
  "type",
  "description",
  "properties",
  "required",
  "items",
  "enum",
  "default",
  "minimum",
  "maximum",
  "maxLength",
  "maxItems",
];

function expectPortable(schema, where) {
  expect(PORTABLE_KEYWORDS, where).toEqual(expect.arrayContaining(Object.keys(schema)));
  expect(typeof schema.type, where).toBe("string");
  if (schema.items) expectPortable(schema.items, `${where}[]`);
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    expect(name).toMatch(/^[a-z][a-z0-9_]*$/);
    expectPortable(property, `${where}.${name}`);
  }
}

test("the list stays within 25 tools and 20,000 bytes, with schemas that every host accepts", async () => {
  const { tools } = await (await openServer()).client.listTools();
  expect(new Set(tools.map(({ name }) => name)).size).toBe(TOOLS.length);
  expect(tools.length).toBeLessThanOrEqual(25);
  expect(Buffer.byteLength(JSON.stringify({ tools }))).toBeLessThanOrEqual(20_000);
  for (const { name, description, inputSchema, annotations } of tools) {
    expect(name).toMatch(/^[a-z_]{1,40}$/);
    expect(description).toBeTruthy();
    expect(annotations?.readOnlyHint, name).toBeTypeOf("boolean");
    expectPortable(inputSchema, name);
  }
});

test.each(Object.keys(TOOL_SETS))(
  "the instructions and prompts of %s name only its own tools",
  async (set) => {
    const { client } = await serving(set);
    const offered = (await client.listTools()).tools.map(({ name }) => name);
    const texts = [client.getInstructions()];
    for (const { name } of (await client.listPrompts()).prompts) {
      const { messages } = await client.getPrompt({
        name,
        arguments: { question: "q", request: "r", task_id: "t" },
      });
      texts.push((messages[0].content as any).text);
    }
    expect(texts[0]).toContain("task_result");
    const fields = ["parent_task_id", "patch_task_id", "task_id", "next_offset", "max_rounds", "owner_steps"];
    for (const text of texts) {
      const named = text
        ?.match(/\b[a-z]+(_[a-z]+)+\b/g)
        ?.filter((word) => word !== "work_tree" && !fields.includes(word));
      expect(offered).toEqual(expect.arrayContaining(named ?? []));
      expect(text).not.toMatch(/[{}]/);
    }
  },
);

test.each(["instructions.ts", "prompts.ts"])("no sentence of %s is lost to a misspelt tool", (file) => {
  const source = readFileSync(new URL(`../../src/mcp/${file}`, import.meta.url), "utf8");
  const mentioned = source.match(/(?<=(?<!\$)\{)\w+(?=\})/g) ?? [];
  expect(mentioned).toContain("task_result");
  expect(TOOLS.map(({ name }) => name)).toEqual(expect.arrayContaining(mentioned));
});

test("the sets hold the tools that they promise", () => {
  const names = (set) => TOOLS.filter(TOOL_SETS[set]).map(({ name }) => name);
  expect(names("bridge")).toHaveLength(13);
  expect(names("no-executors")).toHaveLength(TOOLS.length - 4);
  const choosingAnAgent = TOOLS.filter(({ schema }) => "model" in schema.shape).map(({ name }) => name);
  expect(choosingAnAgent).toHaveLength(3);
  expect(names("no-executors").filter((name) => choosingAnAgent.includes(name))).toEqual([]);
  expect(names("read-only")).toEqual(
    expect.arrayContaining(["list_workspaces", "read_files", "task_result"]),
  );
});

test("a tool outside the set cannot be called", async () => {
  const gate = await serving("read-only");
  const { tools } = await gate.client.listTools();
  expect(tools.filter(({ annotations }) => !annotations?.readOnlyHint)).toEqual([]);
  expect((await gate.refusedSubmit(EDIT)).hint).toContain("--tools");
});

test("a hint that names a missing tool says so", async () => {
  const gate = await serving("bridge");
  const { hint } = await gate.refusal("task_result", { task_id: "none" });
  expect(hint).toContain("leaves out list_tasks");
});

test("an unknown set is a usage error that lists the sets", async () => {
  const { code, stderr } = await createSite().cli(["serve", "--tools", "few"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("all, bridge, no-executors, read-only")]);
});
