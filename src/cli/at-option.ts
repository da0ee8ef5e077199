import { Option } from "commander";

export function atOption(): Option {
  return new Option("--at <place>", "with work_tree, build on your uncommitted changes").choices([
    "head",
    "work_tree",
  ]);
}

export function uncommittedPathsOption(): Option {
  return new Option(
    "--uncommitted-paths <paths...>",
    "build on only these changes of yours, untracked files too",
  );
}
