import { DEPLOYS } from "./job.ts";

// What a command of a CI job is for. Only programs that are known to check something are ever taken.

/** Installs, settings and reports. The profile's preparation takes their place. */
const SETS_UP = [
  /^(?:npm|pnpm|yarn|bun)(?: -\S+)* (?:ci|i|install|clean-install|add|rm|remove|uninstall|un|update|upgrade|up|link|config|set|ls|list|cache|store|rebuild|dedupe|prune)(?: |$)|^yarn(?: -\S+)*$/,
  /^(?:pip3?|pipx|uv pip|uv (?:sync|venv|python|tool install)|poetry (?:install|add|sync|config|env|self)|pipenv (?:install|sync)|virtualenv|venv|ensurepip)(?: |$)/,
  /^(?:go (?:get|install|env|version|mod download)|cargo (?:install|binstall|fetch|update|generate-lockfile|miri setup)|bundle (?:install|config)|gem|composer install)(?: |$)|^bundle$/,
  /^(?:sudo|apt|apt-get|apk|dnf|yum|brew|choco|corepack|rustup|nvm|conda|source|\.|set|unset|ulimit|chmod|sleep|git (?:config|fetch|submodule|status|log))(?: |$)/,
  /^(?:codecov|coveralls|goveralls|lcov|genhtml|(?:npx )?(?:c8|nyc) report|coverage (?:xml|html|lcov|json)|go tool cover|pg_isready)(?: |$)|surefire-report:|^mvnw?(?: -\S+)* site\b/,
  /^\S+ (?:--version|-version|-V|-vV|--help)$|^(?:node|npm|ruby) -v$/,
];

/** They check nothing alone, and do no harm beside a check. */
const UTILITY =
  /^(?:echo|printf|cat|ls|pwd|cd|true|false|exit|test|\[\[?|:|grep|wc|head|tail|tee|sort|uniq|tr|cut|xargs|find|which|command|diff|export|nproc|uname|date|printenv)$/;

export const PYTHON_TOOL =
  /^(?:pytest|py\.test|coverage|ruff|mypy|pyright|stubtest|flake8|black|isort|pylint|pycodestyle|pydocstyle|pyflakes|codespell|bandit|ty|nose2|django-admin)$/;

const CHECKER =
  /^(?:npm|pnpm|yarn|bun|npx|bunx|node|deno|python[\d.]*|unittest|doctest|compileall|go|gofmt|gofumpt|goimports|golangci-lint|staticcheck|gotestsum|cargo|rustfmt|cmake|ctest|meson|ninja|make|just|task|mvnw?|gradlew?|bundle|rake|rspec|rubocop|ruby|composer|php|dotnet|mix|swift|zig|shellcheck|shfmt|clang-format|actionlint|psql|createdb)$/;

const PUBLISHES =
  /^(?:twine|gh|aws|gcloud|az|kubectl|helm|terraform|vercel|netlify|wrangler|flyctl|heroku|scp|rsync|ssh|goreleaser|firebase|surge|chromatic)\b|^(?:git|docker|gem) push\b|(?<![\w./=-])(?:\w[\w:-]*[:-])?(?:deploy|publish|upload|(?<!(?:build|test|config|profile|-C|-c)[ :-])release)(?![a-z./])/;

/** A feature's name, such as `release_logs`, says nothing of what the command does. */
const CARGO_FEATURES = /(?<=^cargo .*) (?:--(?:\w+-)?features|-F)[= ]\S+/g;

const OBSTACLES: [RegExp, string][] = [
  [/^(?:docker|docker-compose|podman|cross|act)\b/, "it needs containers"],
  [
    /^(?:curl|wget|pre-commit|prek|govulncheck|pip-audit|git (?:clone|pull))\b|^\S+ (?:audit|outdated|deny|dlx)\b|^go run \S+@|^cargo (?:package|semver-checks)/,
    "it needs the network",
  ],
  [/^(?:sphinx(?:-build)?|mkdocs)\b/, "it builds documentation, which often needs the network"],
  [/^cargo (?:\+(?:nightly|beta|\d)|miri)/, "it needs another toolchain"],
  [/(?<![a-z=-])(?:bench(?:marks?)?|fuzz)(?![a-z])/, "it is a benchmark or a fuzzer"],
];

/** The commands that change files in place. */
export const REWRITES =
  /--(?:fix|write)(?![\w=-])|^prettier (?:\S+ )*-w\b|^(?:npm|pnpm|yarn|bun) (?:run )?(?:\S+:)?fix$|^(?:gofmt|goimports|gofumpt) (?:\S+ )*-\w*w\b|^go (?:fmt|generate|mod tidy(?! -diff))|^(?:cargo fmt|ruff format|black|isort)\b(?!.*(?:--check|--diff))|^clang-format (?:\S+ )*-i\b|spotless:?[aA]pply/;

/** They write a build folder, on which the job's later commands depend. */
export const CONFIGURES = /^(?:cmake (?!--(?:build|install|version)|-E )|meson setup\b)/;

export const CHANGES_FILES =
  /^(?:rm|mv|cp|sed|patch|ln|tar|unzip|git (?:checkout|switch|reset|apply|merge|stash))\b/;
export const COMPARES_FILES = /^git diff\b.*--(?:exit-code|quiet)|^git status .*--porcelain/;

export const RUNS_TESTS =
  /(?<![a-z-])(?:tests?|[cp]y?test|unittest|runtests|nextest|gotestsum|vitest|jest|mocha|ava|tap|tape|uvu|rspec|phpunit|--test)(?![a-z/=-]|\.skip|:(?:types?|typescript|lint))|^mvnw? (?!.*(?:skipTests|test\.skip)).*\b(?:verify|package|install)\b|^gradlew? .*\b(?:build|check|test\w+)\b|^(?:bundle exec )?rake$/;

/** The command without what only starts it in an environment, and with its program's bare name. */
export function essence(argv: readonly string[]): string[] {
  const [program = "", ...rest] = argv;
  const name = program.replace(/^(?:\.\/)?(?:\.?venv\/bin\/|(?=(?:mvnw|gradlew)$))/, "");
  if (/^python[\d.]*$/.test(name) && rest[0] === "-m") return rest.slice(1);
  return [name, ...rest];
}

export function setsUp(argv: readonly string[]): boolean {
  const line = essence(argv).join(" ");
  return SETS_UP.some((pattern) => pattern.test(line));
}

export function isUtility([program = ""]: readonly string[]): boolean {
  return UTILITY.test(program);
}

export function isChecker(argv: readonly string[]): boolean {
  const [program = ""] = essence(argv);
  return (
    CHECKER.test(program) ||
    PYTHON_TOOL.test(program) ||
    /^(?:\.\/)?(?:node_modules\/\.bin|vendor\/bin)\//.test(program)
  );
}

/** Why a command cannot be a step, wherever it is called from. */
export function obstacleTo(argv: readonly string[]): string | undefined {
  if (isUtility(argv)) return undefined;
  const line = essence(argv).join(" ").replace(CARGO_FEATURES, "");
  const started = line.replace(/^(?:npx|bunx|(?:npm|pnpm|yarn|bundle)(?: exec)?)(?: -\S+)* /, "");
  return PUBLISHES.test(line) || PUBLISHES.test(started)
    ? DEPLOYS
    : OBSTACLES.find(([pattern]) => pattern.test(line))?.[1];
}
