import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { ledger } from "../../../../src/base/db/ledger.ts";
import { SIDECAR_SUFFIXES } from "../../../../src/workspaces/locations.ts";
import { createSite, EDIT } from "../../../support/gate.ts";

export const adding = (path) =>
  `diff --git a/${path} b/${path}\nnew file mode 100644\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+new\n`;

/** A site whose sidecars are written as Engineering Bridge writes them. */
export function bridgeSite(repo?, policy?) {
  const site = createSite(repo, policy);
  return {
    ...site,
    sidecar(kind, records) {
      const file = site.configFile + SIDECAR_SUFFIXES[kind];
      const extra = kind === "proposals" && { applied_task_ids: [] };
      writeFileSync(file, JSON.stringify({ version: 1, ...extra, [kind]: records }, null, 2));
      return file;
    },
    proposal: (fields = {}) => ({
      task_id: randomUUID(),
      workspace_id: "app",
      workspace_root: site.repo.root,
      base_head: site.repo.git("rev-list", "-1", "--ignore-missing", "HEAD") || null,
      state: "proposed",
      source: "submitted",
      output: EDIT,
      ...fields,
    }),
    /** Starts the program once, and gives its report and the proposals' states by id. */
    async start() {
      const { stdout, stderr } = await site.cli(["list", "--json"]);
      const { tasks } = JSON.parse(stdout);
      return { stderr, states: Object.fromEntries(tasks.map((task) => [task.task_id, task.proposal_state])) };
    },
    outcomes: () => ledger.all(site.db, "WHERE action = 'import' ORDER BY seq").map(({ outcome }) => outcome),
  };
}
