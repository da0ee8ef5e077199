import { expect, test } from "vitest";
import { createSite } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";
import { APPROVE, connect } from "./support.ts";

test.each(["v1", "v2 on 2026-07-28"])("with no setting, a host that has dialogs asks: %s", async (sdk) => {
  const replies = [{ action: "decline" }, APPROVE];
  const host = await connect(createSite(), sdk, { onDialog: () => replies.shift() });
  const id = await host.submit();
  expect((await host.refusedApply(id)).details.status).toBe("declined");
  expect((await host.apply(id)).applied).toBe(true);
  expect(replies).toEqual([]);
});

test.each([
  ["a host without dialogs", {}, undefined],
  ['"approval": "word"', { approval: "word" }, () => ({ action: "decline" })],
])("the word is enough with %s", async (_name, policy, onDialog) => {
  const host = await connect(createSite(createRepo(), policy), "v1", { onDialog });
  expect((await host.apply(await host.submit())).applied).toBe(true);
});

test('steps are asked in the dialog even with "approval": "word"', async () => {
  const shown: string[] = [];
  const onDialog = ({ message }) => (shown.push(message), APPROVE);
  const host = await connect(createSite(createRepo(), { approval: "word" }), "v1", { onDialog });
  await host.apply(await host.submit({ owner_steps: [{ action: "delete", path: "f.txt", to: "" }] }));
  expect(shown).toEqual([expect.stringContaining("\n  delete f.txt\nRead a deleted file with")]);
});
