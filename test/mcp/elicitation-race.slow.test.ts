import { expect, test } from "vitest";
import { pendingApprovals } from "../../src/base/db/approvals.ts";
import { startReview } from "../web/review/support.ts";
import { createSite, until } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";
import { APPROVE, connect, entries, HUMAN, SDKS } from "./support.ts";

const REJECT = { action: "accept", content: { decision: "reject", comment: "In the dialog" } };

/** A real host whose dialog stays open until the test replies, beside the built page's server. */
async function openRace(sdk) {
  const site = createSite(createRepo(), HUMAN);
  const dialogs: ((reply) => void)[] = [];
  const onDialog = () => new Promise((reply) => dialogs.push(reply));
  const [host, page] = await Promise.all([connect(site, sdk, { onDialog }), startReview(site)]);
  let count = 0;

  /** Asks to APPLY a new proposal, and lets `play` answer in either place once the dialog is open. */
  async function race(play, extra = {}) {
    const file = `${++count}.txt`;
    const id = await host.propose({ [file]: "new\n", [`other/${file}`]: "new\n" });
    const call = host.attempt("apply_controlled_patch", {
      patch_task_id: id,
      confirmation: "APPLY",
      ...extra,
    });
    await until(() => dialogs.length > 0);
    const request = pendingApprovals(site.db).find(({ task_id }) => task_id === id)?.id;
    const onPage = (answer) =>
      page.send(answer === "approved" ? "approve_request" : "reject_request", {
        request_id: request,
        comment: "On the page",
      });
    const played = await play({ id, file, request, onPage, inDialog: dialogs.pop() });
    const result = await call;
    const { proposal, request_history, answer } = await page.read("task", id);
    const isWritten = site.repo.git("status", "--porcelain", "--", file) !== "";
    // Whoever won, the model, the page and the files agree, and no approval is left over.
    expect([result.applied === true, proposal.state === "applied"]).toEqual([isWritten, isWritten]);
    expect(request_history.map(({ status }) => status)).not.toContain("approved");
    return { id, played, result, answer, isWritten };
  }
  return { ...site, page, race };
}

test.each(SDKS)(
  "a dialog of %s races the page",
  async (sdk) => {
    const { page, race, db } = await openRace(sdk);

    const both = await race(async ({ onPage, inDialog }) => (await onPage("approved"), inDialog(APPROVE)));
    expect(both.isWritten).toBe(true);
    const approvals = entries({ db }).filter(
      ({ task_id, outcome }) => task_id === both.id && outcome === "approved",
    );
    expect(approvals).toMatchObject([{ client: "review page" }]);

    const late = await race(async ({ onPage, inDialog }) => (await onPage("rejected"), inDialog(APPROVE)));
    expect(late.result.error.details).toMatchObject({ status: "rejected", comment: "On the page" });
    expect(late.answer.outcome).toBe("rejected");

    const opposed = await race(({ onPage, inDialog }) => Promise.all([onPage("approved"), inDialog(REJECT)]));
    expect(opposed.answer?.outcome).toBe(opposed.isWritten ? undefined : "rejected");

    const applied = await race(async ({ id, inDialog }) => {
      await page.send("apply_controlled_patch", { patch_task_id: id, confirmation: "APPLY" });
      inDialog(REJECT);
    });
    expect([applied.isWritten, applied.answer]).toEqual([true, undefined]);

    const part = await race(async ({ id, file, inDialog }) => {
      const kept = await page.send("keep_part", { patch_task_id: id, without: [{ path: file }] });
      inDialog(APPROVE);
      return kept;
    });
    expect(part.result.error.details.successor).toBe(part.played.task_id);

    // Some hosts decline every dialog unseen. A call that was asked to wait still hears from the page.
    const declined = await race(
      async ({ request, onPage, inDialog }) => {
        inDialog({ action: "decline" });
        await until(async () => (await page.read("request", request)).awaited);
        await onPage("approved");
      },
      { wait_seconds: 40 },
    );
    expect(declined.isWritten).toBe(true);
  },
  180_000,
);
