import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { entriesOf } from "./inspect.ts";

const IN_HOME = [
  // Keys and password stores
  ".ssh .gnupg .password-store .1password .pki .netrc .authinfo .pgpass .my.cnf .vault-token .env",
  ".local/share/keyrings .local/share/kwalletd Library/Keychains",
  // Clouds and containers
  ".aws .azure .oci .kube .docker .boto .s3cfg .terraformrc .terraform.d/credentials.tfrc.json .pulumi/credentials.json",
  ".colima .lima .orbstack .rd/docker.sock .fly/config.yml .databrickscfg",
  // Code hosts and package registries
  ".git-credentials .git-credential-cache .cache/git/credential .npmrc .yarnrc .yarnrc.yml .bunfig.toml .pypirc .pip",
  ".cargo/credentials .cargo/credentials.toml .gem/credentials .bundle/config .composer/auth.json .nuget/NuGet",
  ".m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties",
  ".local/share/uv/credentials Library/Preferences/pnpm/auth.ini Library/Preferences/pnpm/config.yaml",
  ".huggingface .cache/huggingface/token .cache/huggingface/stored_tokens",
  // Logins of coding agents. Some keep their program beside the login, so only the file is named.
  ".codex/auth.json .claude/.credentials.json .claude.json .gemini .qwen .cursor/mcp.json .aider.conf.yml",
  ".local/share/opencode/auth.json",
  // Shell histories and browser profiles
  ".bash_history .zsh_history .python_history .node_repl_history .psql_history .mysql_history",
  ".local/share/fish .mozilla .thunderbird Library/Cookies Library/Safari",
  // Where pnpm and Poetry keep their logins on macOS, and Docker Desktop its socket
  "Library/Preferences/pnpm/rc Library/Preferences/pypoetry/auth.toml Library/Containers/com.docker.docker",
].flatMap((line) => line.split(" "));

const IN_CONFIG = [
  "gh glab-cli hub git/credentials gcloud doctl rclone op sops containers/auth.json helm/registry",
  "pip pnpm/rc pypoetry/auth.toml composer/auth.json github-copilot Claude",
  "pnpm/auth.ini pnpm/config.yaml uv/uv.toml",
  "google-chrome chromium BraveSoftware microsoft-edge",
].flatMap((line) => line.split(" "));

const IN_APPLICATION_SUPPORT = [...IN_CONFIG, "Google/Chrome", "Chromium", "Firefox", "Microsoft Edge"];

/** Root owns these. On Linux it sees only the public part of /etc. */
const IN_MACOS = ["/etc/master.passwd", "/etc/ssh", "/etc/ssl/private"];

/** As WSL shows them. */
const WINDOWS_USERS = "/mnt/c/Users";

const NAMED_BY_VARIABLE = [
  "SSH_AUTH_SOCK",
  "GNUPGHOME",
  "KUBECONFIG",
  "DOCKER_CONFIG",
  "AWS_SHARED_CREDENTIALS_FILE",
  "GOOGLE_APPLICATION_CREDENTIALS",
  "CLOUDSDK_CONFIG",
  "GH_CONFIG_DIR",
  "NETRC",
  "XAUTHORITY",
];

/** The usual places of credentials. Most do not exist on any one machine. */
export function credentialPaths(): string[] {
  const home = homedir();
  const { XDG_CONFIG_HOME, XDG_DATA_HOME, CARGO_HOME, CODEX_HOME, CLAUDE_CONFIG_DIR } = process.env;
  const below = (folder: string | undefined, names: string[]): string[] =>
    folder ? names.map((name) => join(folder, name)) : [];
  const windowsHomes = below(
    WINDOWS_USERS,
    entriesOf(WINDOWS_USERS).map(({ name }) => name),
  );
  return [
    ...[home, ...windowsHomes].flatMap((folder) => below(folder, [...IN_HOME, ".Xauthority"])),
    ...below(XDG_DATA_HOME, ["uv/credentials"]),
    ...below(join(home, ".config"), IN_CONFIG),
    ...below(XDG_CONFIG_HOME, IN_CONFIG),
    ...below(join(home, "Library", "Application Support"), IN_APPLICATION_SUPPORT),
    ...below(CARGO_HOME, ["credentials", "credentials.toml"]),
    ...below(CODEX_HOME, ["auth.json"]),
    ...below(CLAUDE_CONFIG_DIR, [".credentials.json", ".claude.json"]),
    ...(process.platform === "darwin" && process.getuid?.() === 0 ? IN_MACOS : []),
    ...NAMED_BY_VARIABLE.flatMap((name) => process.env[name]?.split(delimiter).filter(isAbsolute) ?? []),
  ];
}
