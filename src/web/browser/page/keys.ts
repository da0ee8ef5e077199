/** For the help dialog. But for the moves, a key acts on the control that names it in `aria-keyshortcuts`. */
export const SHORTCUTS = [
  ["j k", "Next or previous item in the inbox"],
  ["n p", "Next or previous file"],
  ["/", "Search the inbox"],
  ["f", "Filter the files"],
  ["s", "Unified or side by side"],
  ["d", "Changes since the base or since the parent"],
  ["v", "Validate"],
  ["l", "Enlarge the log"],
  ["a c b u", "Apply, commit, commit to a branch, revert"],
  ["r", "Reject with a comment"],
  ["m", "Comment on the whole proposal"],
  ["x", "Mark the file as viewed"],
  ["t", "Light or dark"],
  ["?", "This list"],
] as const;

function moveInInbox(step: number): void {
  const links = [...document.querySelectorAll<HTMLElement>(".inbox a.item")];
  const link = links[links.findIndex((candidate) => candidate.ariaCurrent === "true") + step];
  link?.click();
  link?.focus();
}

export function showFile(file: Element | null | undefined): void {
  file?.scrollIntoView();
  file?.querySelector<HTMLElement>("h3 button")?.focus({ preventScroll: true });
}

function filesInView(): Element[] {
  const files = [...document.querySelectorAll(".file")];
  // The bars that stay at the top of the window cover this much of it.
  const heading = files[0]?.querySelector("header");
  const top = heading ? parseFloat(getComputedStyle(heading).top) : 0;
  return files.filter((file) => {
    const box = file.getBoundingClientRect();
    return box.bottom > top && box.top < window.innerHeight;
  });
}

/** A file that has scrolled away does not count, so that no key acts on one that cannot be seen. */
function focusedFile(): Element | undefined {
  return filesInView().find((file) => file.contains(document.activeElement));
}

/** Goes on from the focused file, and otherwise from the first one in view. */
function moveInFiles(step: number): void {
  const files = [...document.querySelectorAll(".file")];
  const focused = focusedFile();
  showFile(focused ? files[files.indexOf(focused) + step] : (filesInView()[0] ?? files[0]));
}

const MOVES: Record<string, () => void> = {
  x: () => focusedFile()?.querySelector<HTMLElement>(".viewed")?.click(),
  j: () => moveInInbox(1),
  k: () => moveInInbox(-1),
  n: () => moveInFiles(1),
  p: () => moveInFiles(-1),
};

/** No key writes or approves: at most it opens the dialog that asks. */
export function handleKey(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target instanceof Element && event.target.matches("textarea, input:not([type=checkbox])")) return;
  if (document.querySelector(":popover-open") && event.key !== "l") return;
  const move = MOVES[event.key];
  const scope = document.querySelector(":popover-open") ?? document;
  const control = scope.querySelector<HTMLElement>(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!move && !control) return;
  event.preventDefault();
  if (move) move();
  else if (control instanceof HTMLInputElement) control.focus();
  else control?.click();
}
