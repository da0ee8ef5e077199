import { lockCommand, step, testCommand, type Project, type Recipe } from "./project.ts";

export function goRecipe(project: Project): Recipe | undefined {
  if (!project.has("go.mod")) return undefined;
  return {
    toolchain: "go",
    from: "go.mod",
    programs: /^(?:go|gofmt|gofumpt|goimports|golangci-lint|staticcheck|gotestsum)\b/,
    isFlat: true,
    preparation: [step(["go", "mod", "download"])],
    validation: [step(["go", "test", "./..."])],
    commands: {
      ...testCommand(["go", "test"], "./{folder}/..."),
      format: ["go", "fmt", "./..."],
      ...lockCommand("go", "mod", "tidy"),
    },
  };
}
