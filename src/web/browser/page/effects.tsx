import type { JSX } from "preact";
import { plural } from "../../../base/text.ts";
import type { ProposalDetail } from "../../review/detail.ts";
import { Text } from "../ui/text.tsx";

const NAMED_FILES = 20;

/** What an APPLY does to the files that only the applied revision changed. The diff since the base lacks them. */
export function Undoes({ proposal: { undoes } }: { proposal: ProposalDetail }): JSX.Element | null {
  if (!undoes) return null;
  const clauses = (
    [
      ["restores", "restored"],
      ["deletes", "deleted"],
    ] as const
  ).flatMap(([verb, wanted]) => {
    const paths = undoes.filter(({ effect }) => effect === wanted).map(({ path }) => path);
    const more = paths.length > NAMED_FILES ? ` and ${plural(paths.length - NAMED_FILES, "more file")}` : "";
    return paths.length > 0 ? `${verb} ${paths.slice(0, NAMED_FILES).join(", ")}${more}` : [];
  });
  return (
    <p class="notice warn typed">
      It replaces the applied revision, so it also <Text>{clauses.join(", and ")}</Text>.
    </p>
  );
}
