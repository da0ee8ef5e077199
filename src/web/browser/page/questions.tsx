import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { PageCommand } from "../../review/api.ts";
import { Icon, IconButton } from "../ui/icon.tsx";
import { Prose } from "../ui/text.tsx";
import { events } from "./client.ts";
import { openNewTask, useCommand } from "./command.ts";
import { saveDraft } from "./drafts.ts";
import { QuestionDialog, type Question } from "./question.tsx";
import { RefusalNotice } from "./refusal.tsx";

interface AskButtonProps {
  label: string;
  question: Question;
  look?: string;
  shortcut?: string;
  disabled?: boolean;
}

export function AskButton({ label, question, look = "", shortcut, disabled }: AskButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class={`button ${look}`}
      aria-keyshortcuts={shortcut}
      disabled={disabled}
      onClick={() => events.dispatchEvent(new CustomEvent("question", { detail: { ...question } }))}
    >
      {label}…
    </button>
  );
}

/** Every question that is open, or whose command has not yet told its outcome. `page` names what is being read. */
export function Questions({ page }: { page?: string }): JSX.Element {
  const [questions, setQuestions] = useState<Question[]>([]);
  useLayoutEffect(() => {
    const add = (event: Event): void =>
      setQuestions((earlier) => [...earlier, (event as CustomEvent<Question>).detail]);
    events.addEventListener("question", add);
    return () => events.removeEventListener("question", add);
  }, []);
  return (
    <>
      {questions.map((question) => (
        <Asking
          key={question}
          question={question}
          page={page}
          onEnd={() => setQuestions((all) => all.filter((other) => other !== question))}
        />
      ))}
    </>
  );
}

interface AskingProps {
  question: Question;
  page?: string;
  onEnd: () => void;
}

/** A command cannot be taken back. If its dialog is closed while it runs, a notice tells how it ends. */
function Asking({ question, page, onEnd }: AskingProps): JSX.Element {
  const { run, busy, error } = useCommand();
  const [hidden, setHidden] = useState(false);
  const [outcome, setOutcome] = useState<string>();
  const askedOn = useRef(page);
  const isWatched = useRef(true);

  function close(): void {
    if (!isWatched.current) return;
    isWatched.current = false;
    if (busy) setHidden(true);
    else onEnd();
  }
  useLayoutEffect(() => {
    if (page !== askedOn.current) close();
  }, [page]);

  async function confirm(command: PageCommand): Promise<void> {
    const result = await run(command);
    if (!result) return;
    for (const { name } of question.fields ?? []) saveDraft(question.subject, name, "");
    const warning = typeof result["warning"] === "string" ? result["warning"] : "";
    const wasWatched = isWatched.current;
    isWatched.current = false;
    if (wasWatched && question.makesTask) openNewTask(result);
    if (wasWatched && warning === "") return onEnd();
    setOutcome(warning);
    setHidden(true);
  }

  if (!hidden) {
    const onConfirm = (command: PageCommand): void => void confirm(command);
    return <QuestionDialog {...{ question, busy, error, onConfirm }} onClose={close} />;
  }
  const [tone, icon, state] = error
    ? (["bad", "cross", error.code === "UNREACHABLE" ? "got no answer" : "did not succeed"] as const)
    : outcome === undefined
      ? (["info", "spinner", "is running"] as const)
      : ([outcome ? "warn" : "good", "check", "is done"] as const);
  return (
    <section class={`notice toast ${tone}`} role="status" aria-label={question.title}>
      <header class="row">
        <Icon name={icon} />
        <span>
          <strong>{question.title}</strong> {state}.
        </span>
        {!busy && <IconButton icon="cross" label="Dismiss" onClick={onEnd} />}
      </header>
      {error && <RefusalNotice error={error} />}
      {outcome && (
        <p>
          <Prose>{outcome}</Prose>
        </p>
      )}
    </section>
  );
}
