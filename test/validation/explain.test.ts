import { expect, test } from "vitest";
import { explainEnd } from "../../src/validation/explain.ts";
import { sh } from "./support.ts";

test.each([
  ["ModuleNotFoundError: No module named 'x'", false, /with 1\.$/],
  ["FileNotFoundError: [Errno 2] No such file or directory: 'x'", true, /with 1\.$/],
  ["TypeError: zeroFs is not a function", false, /with 1\.$/],
  ["getaddrinfo ENOTFOUND example.invalid", false, /sandbox_allow\.network/],
  ["getaddrinfo EAI_AGAIN example.invalid", true, /`rerun`/],
  ["fatal: bad revision 'origin/main'", false, /the branch `base`/],
  [
    'connection to server at "localhost" (::1), port 5432 failed: Connection refused',
    false,
    /"ports":\[5432]/,
  ],
  ["write: No space left on device", false, /`rerun`/],
])("the advice on %j (network: %s)", (tail, network, advice) => {
  const outcome = explainEnd(
    sh("check"),
    { kind: "exit", code: 1 },
    { tail, sandboxed: true, network, blocked: [], withheld: [], freeBytes: () => 2 ** 40 },
  );
  expect(outcome).toEqual({ status: "FAIL", detail: expect.stringMatching(advice) });
});

test.each([
  ["write: No space left on device", "INCOMPLETE"],
  ["expected 1 to be 2", "FAIL"],
])("on a full disk, %j is %s", (tail, status) => {
  const circumstances = { tail, sandboxed: true, blocked: [], withheld: [], freeBytes: () => 4096 };
  expect(explainEnd(sh("check"), { kind: "exit", code: 1 }, circumstances).status).toBe(status);
});
