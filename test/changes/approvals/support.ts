import { onTestFinished } from "vitest";
import { toErrorBody } from "../../../src/base/errors.ts";
import { closeEngine } from "../../../src/operations/engine.ts";
import { standingIn } from "../../../src/operations/repositories.ts";
import { keepNoSpare } from "../../../src/runs/runner.ts";
import { answerApi } from "../../../src/web/review/api.ts";
import { spellForPage } from "../../../src/web/review/wording.ts";
import { createSite } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";

/** The page's routes, called in this process. With `unconfigured`, it knows nothing of the site's configuration. */
export function openPage(site, { unconfigured = false } = {}) {
  const opened = site.engine();
  keepNoSpare(opened);
  onTestFinished(() => closeEngine(opened));
  const bare = { ...opened, config: () => ({ config: { ...opened.config().config, workspaces: [] } }) };
  const engine = unconfigured ? standingIn(bare, site.repo.root).engine : opened;
  const api = async (name, request) => {
    const answer = await answerApi(engine, "review page", name, request).catch((error) => ({
      error: toErrorBody(error),
    }));
    return JSON.parse(spellForPage(answer));
  };
  const read = (name, query = "") => api(name, { query });
  const send = (operation, body) => api(operation, { body });
  return {
    engine,
    read,
    send,
    approve: (request_id) => send("approve_request", { request_id }),
    reject: (request_id, comment?) => send("reject_request", { request_id, comment }),
    write: (name, id, rest = {}) =>
      send(`${name}_controlled_patch`, { patch_task_id: id, confirmation: name.toUpperCase(), ...rest }),
    statuses: async (id) =>
      (await read("task", id)).request_history.map(({ status, lapse }) => lapse ?? status),
    actions: async (id) => (await read("task", id)).actions.map(({ name }) => name),
  };
}

/** The tools and the page on one repository. */
export function openBoth(repo = createRepo(), policy = {}, config = {}) {
  const gate = createSite(repo, policy, config).open();
  return { ...gate, page: openPage(gate) };
}

/** Lines `1` to `count`, with some replaced. An empty replacement removes its line. */
export function numbered(count, changes = {}) {
  return Array.from({ length: count }, (_, index) => changes[index + 1] ?? `${index + 1}\n`).join("");
}
