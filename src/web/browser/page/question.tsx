import type { ComponentChildren, JSX } from "preact";
import type { PageCommand } from "../../review/api.ts";
import type { Commander } from "./command.ts";
import { Dialog, submitOnControlEnter } from "./dialog.tsx";
import { useDraft } from "./drafts.ts";
import { WayOn } from "./rebase.tsx";
import { RefusalNotice } from "./refusal.tsx";

/** A text to ask for. What is typed is kept under its name until it has been sent. */
export interface Field {
  name: string;
  label: string;
  initial?: string;
  required?: boolean;
  oneLine?: boolean;
}

/** What a button asks before it acts. */
export interface Question {
  /** The id of the task or request that it is about. */
  subject: string;
  title: string;
  /** The label of the button that goes ahead. */
  confirm: string;
  danger?: boolean;
  explanation: ComponentChildren;
  fields?: Field[];
  command: (typed: (name: string) => string) => PageCommand;
  /** The command makes a new task, which is then opened. */
  makesTask?: boolean;
}

interface QuestionDialogProps extends Omit<Commander, "run"> {
  question: Question;
  onConfirm: (command: PageCommand) => void;
  onClose: () => void;
}

export function QuestionDialog({
  question,
  busy,
  error,
  onConfirm,
  onClose,
}: QuestionDialogProps): JSX.Element {
  const { subject, title, confirm, danger, explanation, fields = [], command } = question;
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        onKeyDown={submitOnControlEnter}
        onSubmit={(event) => {
          event.preventDefault();
          const { elements } = event.currentTarget;
          if (!busy) onConfirm(command((name) => (elements.namedItem(name) as HTMLInputElement).value));
        }}
      >
        {explanation}
        {fields.map((field) => (
          <FieldInput key={field.name} subject={subject} field={field} readOnly={busy} />
        ))}
        {error && <RefusalNotice error={error} />}
        {error && <WayOn id={subject} error={error} />}
        <footer class="buttons">
          {busy && (
            <p class="muted" role="status">
              It has started, and goes on if you hide this.
            </p>
          )}
          <button type="button" class="button" onClick={onClose}>
            {busy ? "Hide" : "Cancel"}
          </button>
          <button type="submit" class={`button ${danger ? "danger" : "primary"}`} aria-busy={busy}>
            {confirm}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

interface FieldInputProps {
  subject: string;
  field: Field;
  readOnly: boolean;
}

function FieldInput({ subject, field, readOnly }: FieldInputProps): JSX.Element {
  const { name, label, initial, required, oneLine } = field;
  const [value, setValue] = useDraft(subject, name, initial);
  const onInput = (event: Event): void => setValue((event.currentTarget as HTMLInputElement).value);
  const shared = { name, required, readOnly, value, onInput };
  return (
    <label>
      {label}
      {oneLine ? <input {...shared} spellcheck={false} /> : <textarea {...shared} rows={5} />}
    </label>
  );
}
