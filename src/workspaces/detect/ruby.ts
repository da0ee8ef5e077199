import { PATHS_PLACEHOLDER } from "../config-schema.ts";
import { lockCommand, step, type Project, type Recipe } from "./project.ts";

export function rubyRecipe(project: Project): Recipe | undefined {
  if (!project.has("Gemfile")) return undefined;
  const hasSpecs = project.paths.some((path) => /^spec\/.*_spec\.rb$/.test(path));
  const hasTests = project.has("Rakefile") && project.paths.some((path) => /^test\/.*\.rb$/.test(path));
  const test = ["bundle", "exec", ...(hasSpecs ? ["rspec"] : ["rake", "test"])];
  return {
    toolchain: "bundler",
    from: "Gemfile",
    programs: /^(?:bundle|rake|rspec|rubocop|ruby)\b/,
    preparation: [],
    // A gemspec loads the gem's own code. The installed Ruby's folder of gems is read-only.
    fromSource: [
      step(["bundle", "config", "set", "--local", "path", "vendor/bundle"], "bundle config"),
      // Without this, gems are downloaded into the worktree, and so by every run.
      step(["bundle", "config", "set", "--local", "global_gem_cache", "true"], "bundle config"),
      step(["bundle", "install"]),
    ],
    validation: hasSpecs || hasTests ? [step(test)] : [],
    adopt: ({ argv }) =>
      argv && /^(?:rake|rspec|rubocop)$/.test(argv[0] ?? "") ? ["bundle", "exec", ...argv] : undefined,
    commands: {
      ...((hasSpecs || hasTests) && { test: hasSpecs ? [...test, PATHS_PLACEHOLDER] : test }),
      ...(project.has("Gemfile.lock") && lockCommand("bundle", "lock")),
    },
  };
}
