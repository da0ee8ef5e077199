import { LRUCache } from "lru-cache";

/** How far each client has read each running task's log. */
const positions = new LRUCache<string, number>({ max: 200 });

export function cursorOf(
  { client }: { client: string },
  taskId: string,
): { get(): number; set(position: number): void; isOpen(): boolean; close(): void } {
  const key = `${taskId} ${client}`;
  return {
    get: () => positions.get(key) ?? 0,
    isOpen: () => positions.has(key),
    close: () => void positions.delete(key),
    set: (position) => void positions.set(key, position),
  };
}
