import type { JSX } from "preact";
import type { Line } from "../../diff/hunks.ts";
import { Icon } from "../../ui/icon.tsx";
import type { Place } from "../../ui/place.tsx";
import { Text } from "../../ui/text.tsx";
import { CommentCard } from "../comments/comment.tsx";
import { Composer } from "../comments/composer.tsx";
import { numberOn, type Picker } from "../comments/pick.tsx";
import type { ReviewedFileProps } from "./reviewed-file.tsx";

interface ThreadProps extends Pick<ReviewedFileProps, "id" | "notes" | "comments"> {
  picker: Picker;
  /** Without one, it is the thread about the file as a whole. */
  row?: Line;
}

/** The findings and comments that end at a line, and the comment that is being written there. */
export function Thread({ id, notes, comments, picker, row }: ThreadProps): JSX.Element {
  const endsHere = ({ line, end_line = line, side }: Omit<Place, "path">): boolean =>
    row ? end_line !== undefined && end_line === numberOn(side, row) : end_line === undefined;
  const said = comments.filter(endsHere);
  const { writing, clear } = picker;
  const isWriting = writing !== undefined && endsHere(writing);
  return (
    <>
      {notes.filter(endsHere).map(
        ({ message }) =>
          message !== undefined && (
            <p class="line-note">
              <Icon name="alert" />
              <span>
                <Text>{message}</Text>
              </span>
            </p>
          ),
      )}
      {(said.length > 0 || isWriting) && (
        <div class="thread">
          {said.map((comment) => (
            <CommentCard key={comment.id} comment={comment} taskId={id} />
          ))}
          {isWriting && <Composer key="new" id={id} place={writing} onClose={clear} />}
        </div>
      )}
    </>
  );
}
