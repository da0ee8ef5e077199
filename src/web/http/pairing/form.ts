import { html } from "hono/html";
import { newSecret } from "../secrets.ts";
import type { View } from "../view.ts";
import { CODE_MINUTES } from "./codes.ts";

export const FORGET_CODE = `history.replaceState(null, "", "/pair");`;

/**
 * A link's code is filled in but not sent, or an app that previews the link would spend it. The script sends the
 * form itself, so that a refusal keeps what was typed and leaves no POST in the history. During a sign-in, a
 * refusal has OAuth's shape.
 */
const SCRIPT = `
const [form] = document.forms;
const problem = document.querySelector(".notice");
function fillIn() {
  if (location.pathname !== "/pair" || !location.hash) return;
  form.code.value = location.hash.slice(1);
  ${FORGET_CODE}
}
fillIn();
addEventListener("hashchange", fillIn);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  problem.hidden = true;
  try {
    const body = new URLSearchParams(new FormData(form));
    const answer = await fetch(location.pathname, { method: "POST", body, redirect: "manual" });
    if (answer.type === "opaqueredirect") return location.reload();
    const { error, error_description = error.message + " " + error.hint } = await answer.json();
    problem.textContent = error_description.replaceAll("\\x60", "");
  } catch {
    problem.textContent = "The server did not answer. Press Pair again.";
  }
  problem.hidden = false;
  form.ariaBusy = null;
});`;

export function pairingForm(): View {
  return {
    title: "Pair this browser",
    body: html`<p class="notice" role="alert" hidden></p>
      <p>
        Run <code>patchgate pair</code> on the machine that Patchgate runs on. Its code works once, for
        ${CODE_MINUTES} minutes. Never give one to a chat.
      </p>
      <form method="post">
        <input type="hidden" name="form" value="${newSecret()}" />
        <label for="code">Pairing code</label>
        <input
          id="code"
          name="code"
          required
          autocomplete="off"
          autocapitalize="characters"
          spellcheck="false"
        />
        <button class="primary">Pair</button>
      </form>`,
    script: SCRIPT,
  };
}
