import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { TaskDetail } from "../../review/detail.ts";
import { Text } from "../ui/text.tsx";
import { useRead } from "./client.ts";

type Listed = TaskDetail["images"][number];

/** What the change's commands have drawn, such as screenshots. A model chose them, so they prove nothing. */
export function Images({ images }: { images: Listed[] }): JSX.Element {
  return (
    <section class="images" aria-label="Images made by commands">
      {images.map((image) => (
        <Figure key={`${image.task_id} ${image.path}`} {...image} />
      ))}
    </section>
  );
}

function Figure({ task_id, path, command, revision }: Listed): JSX.Element {
  const { data } = useRead("image", `${task_id}:${path}`);
  const [isLarge, setLarge] = useState(false);
  return (
    <figure class={isLarge ? "large" : undefined}>
      <button
        type="button"
        aria-pressed={isLarge}
        aria-label={`Enlarge ${path}`}
        onClick={() => setLarge(!isLarge)}
      >
        {data && <img src={data.address} alt="" />}
      </button>
      <figcaption class="muted" title={command}>
        <Text>{path}</Text>
        {revision !== undefined && `, made by a command on revision ${revision}`}
      </figcaption>
    </figure>
  );
}
