import { isDeepStrictEqual } from "node:util";
import { anyRecord, listOf } from "./job.ts";

type Choice = Record<string, unknown>;

/** GitHub's own limit. */
const MAX_CHOICES = 256;

/** Every combination of a matrix, after `exclude` and `include`. No matrix has one, which is empty. */
export function choicesOf(matrix: unknown): Choice[] {
  const { include, exclude, ...axes } = anyRecord.parse(matrix);
  const entries = (list: unknown): Choice[] => listOf(list).map((entry) => anyRecord.parse(entry));
  const fits = (choice: Choice, entry: Choice, keys = Object.keys(entry)): boolean =>
    keys.every((key) => isDeepStrictEqual(choice[key], entry[key]));

  let product: Choice[] = [{}];
  for (const [key, values] of Object.entries(axes)) {
    const options = listOf(values).slice(0, MAX_CHOICES);
    product = product.flatMap((choice) => options.map((value) => ({ ...choice, [key]: value })));
    product.length = Math.min(product.length, MAX_CHOICES);
  }
  const hasAxes = Object.keys(axes).length > 0;
  const kept = product.filter((choice) => hasAxes && !entries(exclude).some((entry) => fits(choice, entry)));
  const added = entries(include).filter((entry) => {
    const shared = Object.keys(entry).filter((key) => key in axes);
    const extended = kept.filter((choice) => fits(choice, entry, shared));
    for (const choice of extended) Object.assign(choice, entry);
    return extended.length === 0;
  });
  return kept.length + added.length > 0 ? [...kept, ...added].slice(0, MAX_CHOICES) : [{}];
}
