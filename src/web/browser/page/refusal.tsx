import type { JSX } from "preact";
import { Prose, Text } from "../ui/text.tsx";
import type { Refusal } from "./client.ts";

export function RefusalNotice({ error }: { error: Refusal }): JSX.Element {
  const { recovered = [], problems = [] } = error.details as {
    recovered?: string[];
    problems?: { path: string | null; message: string }[];
  };
  return (
    <div class="notice bad refusal" role="alert">
      <code class="code">{error.code}</code>
      <p>
        <Text>{error.message}</Text>
      </p>
      {problems.map(({ path, message }) => (
        <p>
          <Text>{path ? `${path}: ${message}` : message}</Text>
        </p>
      ))}
      {recovered.map((notice) => (
        <p>
          <Text>{notice}</Text>
        </p>
      ))}
      {error.hint && (
        <p class="muted">
          <Prose>{error.hint}</Prose>
        </p>
      )}
    </div>
  );
}
