import { html } from "hono/html";
import { nameSome } from "../../../base/page.ts";
import { visible } from "../../../base/visible.ts";
import { workspaceName } from "../../../operations/view/task.ts";
import type { Workspace } from "../../../workspaces/workspace.ts";
import { type Markup, notice, type View } from "../view.ts";

export const NONE_CHOSEN = "Choose at least one workspace.";

/** The client that asks to sign in. A stranger may have chosen each of these texts. */
export interface Applicant {
  name: string;
  client_id: string;
  redirect_uri: string;
}

/** What the owner chose. Null `roots` is every workspace. */
export interface Choice {
  roots: string[] | null;
  read_only: boolean;
}

/** A second tap would cancel the first one's way back to the app. An empty choice is caught before it is sent. */
const SCRIPT = `
const [form] = document.forms;
let sentAt = -Infinity;
form.addEventListener("submit", (event) => {
  const fields = new FormData(form);
  if (event.submitter.value === "allow" && fields.get("workspaces") === "chosen" && !fields.has("root")) {
    event.preventDefault();
    const problem = document.querySelector(".notice");
    problem.textContent = "${NONE_CHOSEN}";
    problem.scrollIntoView();
  } else if (event.timeStamp - sentAt < 10000) event.preventDefault();
  else sentAt = event.timeStamp;
});`;

/** `isSignedIn` means that the app has a sign-in already, which this one replaces. */
export function consentView(
  { name, client_id, redirect_uri }: Applicant,
  workspaces: readonly Workspace[],
  { roots, read_only }: Choice,
  isSignedIn: boolean,
  problem?: string,
): View {
  const publisher = URL.parse(client_id)?.host;
  const served = visible(nameSome(workspaces.map(workspaceName))) || "None yet";
  const boxes = workspaces.map(
    (workspace) =>
      html`<label class="nested">
        <input
          type="checkbox"
          name="root"
          value="${workspace.root}"
          ${checked(roots?.includes(workspace.root))}
        />
        <span>${visible(workspaceName(workspace))}<small>${describe(workspace)}</small></span>
      </label>`,
  );
  return {
    title: `Connect “${name}”?`,
    body: html`<dl>
        <dt>Who says so</dt>
        <dd>
          ${publisher ? html`<b>${publisher}</b>` : "Only the app itself. Anyone can register under any name."}
          ${publisher && html`<small>${visible(client_id)}</small>`}
        </dd>
        <dt>Access goes to</dt>
        <dd><b>${destinationOf(redirect_uri)}</b><small>${visible(redirect_uri)}</small></dd>
      </dl>
      ${notice(problem ?? "Allow it only if you have just started to connect this app yourself.")}
      <form method="post">
        <fieldset>
          <legend>Workspaces</legend>
          ${radio("workspaces", "all", roots === null, "All", `${served}, and any that are added later`)}
          ${radio("workspaces", "chosen", roots !== null, "Only those I choose", "It cannot add others")}
          ${boxes}
        </fieldset>
        <fieldset>
          <legend>Access</legend>
          ${radio("access", "full", !read_only, "Read and propose", "It can also run tests, commands and agents, and ask to write")}
          ${radio("access", "read", read_only, "Read only", "It can read files, history and tasks")}
        </fieldset>
        ${isSignedIn ? REPLACING : ""}
        <footer>
          <button name="decision" value="allow" class="primary">Allow</button>
          <button name="decision" value="deny">Deny</button>
        </footer>
      </form>`,
    script: SCRIPT,
  };
}

const REPLACING = html`<fieldset>
  <legend>This app is already signed in</legend>
  <p>Allowing it replaces the access that it has.</p>
  <label>
    <input type="checkbox" name="keep" />
    <span>Keep that access too<small>For a second computer or account</small></span>
  </label>
</fieldset>`;

const OUTCOMES = {
  allowed: ["You allowed", "It is signed in. You can close this page."],
  ended: ["You allowed", "That sign-in has ended since. To use the app, connect it again."],
  denied: ["You denied", "It got no access from this. If you change your mind, connect it again."],
};

/** What the consent page says once it has been answered. */
export function outcomeView(name: string, outcome: keyof typeof OUTCOMES): View {
  const [verb, consequence] = OUTCOMES[outcome];
  return {
    title: `${verb} “${name}”`,
    body: html`<p>${consequence}</p>
      <p><a href="/">Open the review page</a></p>`,
  };
}

function radio(name: string, value: string, isChosen: boolean, label: string, detail: string): Markup {
  return html`<label>
    <input type="radio" name="${name}" value="${value}" ${checked(isChosen)} />
    <span>${label}<small>${detail}</small></span>
  </label>`;
}

function checked(isChosen: boolean | undefined): string {
  return isChosen ? "checked" : "";
}

function describe({ root, allow_write, approval }: Workspace): string {
  const writes = approval === "word" ? "writes need no approval" : "writes need your approval";
  return `${visible(root)} · ${allow_write ? writes : "not writable"}`;
}

/** The parsed host, since the address itself can be dressed up as another, as in `https://claude.ai@other.example`. */
function destinationOf(uri: string): string {
  const { protocol, host } = new URL(uri);
  if (protocol === "https:") return host;
  return `A program on this device (${protocol === "http:" ? host : protocol})`;
}
