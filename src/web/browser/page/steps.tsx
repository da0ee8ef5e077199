import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { OwnerStep } from "../../../base/schemas/owner-step.ts";
import { OwnerSteps } from "../ui/owner-steps.tsx";
import { Text } from "../ui/text.tsx";
import { useRead } from "./client.ts";
import { CloseFooter, Dialog } from "./dialog.tsx";
import { RefusalNotice } from "./refusal.tsx";

/** A proposal's owner steps, with each deleted file one click away. */
export function StepsPanel({ id, steps }: { id: string; steps: readonly OwnerStep[] }): JSX.Element {
  const [shown, setShown] = useState<string>();
  const showButton = (path: string): JSX.Element => (
    <button type="button" class="button small" onClick={() => setShown(path)}>
      Show
    </button>
  );
  // The task is polled, and a proposal's steps never change.
  const list = useMemo(() => <OwnerSteps steps={steps} afterDeleted={showButton} />, [id]);
  return (
    <>
      {list}
      {shown !== undefined && <DeletedFile id={id} path={shown} onClose={() => setShown(undefined)} />}
    </>
  );
}

function DeletedFile({ id, path, onClose }: { id: string; path: string; onClose: () => void }): JSX.Element {
  const { data, error } = useRead("deleted-file", `${id}:${path}`);
  return (
    <Dialog title={path} wide onClose={onClose}>
      <p class="muted">
        This proposal deletes the file.
        {data && data.text === undefined && ` It is binary or very large: ${data.bytes} bytes.`}
        {data?.text === "" && " It is empty."}
      </p>
      {error && <RefusalNotice error={error} />}
      {data?.text && (
        <pre class="output">
          <Text>{data.text}</Text>
        </pre>
      )}
      <CloseFooter onClose={onClose} />
    </Dialog>
  );
}
