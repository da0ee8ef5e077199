import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { describeExecutors } from "../../../src/agents/executors/catalog.ts";
import { chooseExecutor } from "../../../src/agents/executors/choose.ts";
import { executorsSchema, routingPolicy } from "../../../src/workspaces/executor-settings.ts";
import { scratch, writeFiles } from "../../support/repo.ts";

const VARIABLE = "ENGINEERING_BRIDGE_CODEX_ROUTING_POLICY";
const config = (rest = {}) => ({ executors: executorsSchema.parse(undefined), ...rest });
const code = (code) => expect.objectContaining({ code });

beforeEach(() => {
  const bin = scratch();
  const empty = { text: "", executable: true };
  writeFiles(bin, { claude: empty, dsh: empty });
  vi.stubEnv("PATH", bin);
});
afterEach(() => void vi.unstubAllEnvs());

test("the catalog says what is installed, and what really confines it", () => {
  const [codex, claude] = describeExecutors(config(), false);
  expect(codex).toMatchObject({ available: false, fix: expect.stringContaining("npm install") });
  expect(claude).toMatchObject({ available: true, confinement: expect.stringMatching(/^No OS sandbox/) });
  expect(describeExecutors(config(), true)[1].confinement).toMatch(/^Patchgate's OS sandbox/);
});

test("an exported key that would be billed is warned of, unless the owner has decided", () => {
  const warning = (claude) =>
    describeExecutors({ executors: executorsSchema.parse({ claude }) }, false)[1].warning;
  expect(warning({})).toBeUndefined();
  vi.stubEnv("ANTHROPIC_API_KEY", "dummy");
  expect(warning({})).toContain("bills that key");
  expect(warning({ pass_env: ["ANTHROPIC_API_KEY"] })).toBeUndefined();
  expect(warning({ env: { ANTHROPIC_API_KEY: "" } })).toBeUndefined();
});

test("auto takes the first that is installed and supports the options, and says why", () => {
  const ordered = config({ executor_order: ["codex", "dsh", "claude"] });
  expect(chooseExecutor(ordered, { executor: "auto" }).executor.name).toBe("dsh");
  const { executor, reason } = chooseExecutor(ordered, { executor: "auto", model: "m" });
  expect(executor.name).toBe("claude");
  expect(reason).toMatch(/codex was not found.*dsh takes no model/);
  expect(() => chooseExecutor(ordered, { executor: "auto", thread_id: "t" })).toThrow(
    code("EXECUTOR_UNAVAILABLE"),
  );
});

test("an unknown executor or an unsupported option is refused", () => {
  expect(() => chooseExecutor(config(), { executor: "constructor" })).toThrow(code("INVALID_ARGUMENT"));
  expect(() => chooseExecutor(config(), { executor: "dsh", model: "m" })).toThrow(code("UNSUPPORTED_ACTION"));
});

test("explicit routing, from either source, needs both options of Codex alone", () => {
  const explicit = config({ codex_routing_policy: "explicit" });
  expect(() => chooseExecutor(explicit, { model: "m", reasoning_effort: " " })).toThrow(
    code("CODEX_ROUTING_REQUIRED"),
  );
  expect(chooseExecutor(explicit, { model: "m", reasoning_effort: "low" }).executor.name).toBe("codex");
  expect(chooseExecutor(explicit, { executor: "dsh" }).executor.name).toBe("dsh");
  expect(routingPolicy("inherit", { [VARIABLE]: "explicit" })).toBe("explicit");
  expect(routingPolicy("explicit", { [VARIABLE]: "inherit" })).toBe("explicit");
  expect(() => routingPolicy(undefined, { [VARIABLE]: "STRICT" })).toThrow(/STRICT/);
});

test.each([
  [{ mine: { argv: ["x"] } }, ["mine", "type"]],
  [{ mine: { type: "command" } }, ["mine", "argv"]],
  [{ auto: { type: "codex" } }, ["auto"]],
  [{ codex: { timeout: 5 } }, ["codex"]],
  [{ claude: { state_paths: ["relative"] } }, ["claude", "state_paths", 0]],
])("the configuration %j is refused", (executors, path) => {
  expect(executorsSchema.safeParse(executors).error?.issues).toMatchObject([{ path }]);
});
