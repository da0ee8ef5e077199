import type { Step } from "../base/schemas/profile.ts";
import { incomplete } from "../base/schemas/report.ts";
import { clip } from "../base/text.ts";
import type { FailureReader } from "./failures/reader.ts";
import { runStep, type StepContext, type TimeLimit } from "./run-step.ts";
import { outputOf } from "./program-output.ts";

// The proxy cannot see into TLS, and a container has none, so the package manager's own words decide. A 404 is not among
// them: a package or version that does not exist is the tree's fault.

const STATUS = String.raw`(?:5\d\d|429|408)`;

const UNAVAILABLE = new RegExp(
  [
    // A status, as npm, pnpm, Yarn, Bun, pip, uv, cargo, Go, Maven, Gradle, Bundler, curl and git give it
    String.raw`\b(?:code E|ERR_PNPM_FETCH_)${STATUS}\b|\bERR_PNPM_META_FETCH_FAIL\b`,
    String.raw`\b${STATUS}:? \(?(?:Service Unavailable|Bad Gateway|Gateway Time-?out|Internal Server Error|Too Many Requests|Request Timeout|(?:Server|Client) Error)`,
    String.raw`\b(?:status(?: ?code)?|HTTP(?: error)?|response(?: code)?|returned (?:error|a)|got|too many)[:= ]+${STATUS}\b`,
    String.raw`\bGET https?://\S+ - ${STATUS}\b|\breading https?://\S+: ${STATUS}\b|\bbad response [a-z ]+ ${STATUS}\b`,
    // A connection
    String.raw`\b(?:ECONNREFUSED|ECONNRESET|ETIMEDOUT|ESOCKETTIMEDOUT|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|ERR_SOCKET_TIMEOUT)\b`,
    String.raw`socket hang up|trouble with (?:your network connection|the npm registry)|tunneling socket could not|ConnectionRefused|Tunnel connection failed|Proxy CONNECT aborted`,
    String.raw`connection (?:refused|reset|timed out)|connect(?:ion)? ?timeout|read timed out|i/o timeout|TLS handshake timeout`,
    String.raw`no such host|name resolution|could(?: not|n't) (?:resolve host|reach host|connect to server)|unknown ?host|network is unreachable`,
    String.raw`spurious network error|Could not transfer (?:artifact|metadata)|Connection broken|error sending request for url|Get "https?://\S+": `,
  ].join("|"),
  "i",
);

/** pip says this of a missing package and of an index that is down, and gives the cause only when it is verbose. */
const PIP_FOUND_NOTHING = /\(from versions: none\)/;
const PIP_CAUSE = /^.*Could not fetch URL.*$/gm;
const SECOND_LOOK_MS = 60_000;

const LONGEST_LINE = 300;

/** Runs a step of preparation. If it fails because a registry did, it has no verdict. */
export async function runPreparationStep(
  step: Step,
  limit: TimeLimit,
  given: StepContext,
  reader: FailureReader,
): ReturnType<typeof runStep> {
  const context = { ...given, network: true };
  const { report, outcome } = await runStep(step, limit, context, reader);
  if (outcome.status !== "FAIL") return { report, outcome };
  const line = report.output_tail.split("\n").findLast((each) => UNAVAILABLE.test(each));
  const cause =
    line ?? (PIP_FOUND_NOTHING.test(report.output_tail) ? await askPip(step, context) : undefined);
  if (cause === undefined) return { report, outcome };
  const detail = `Step ${JSON.stringify(step.name)} could not download what it needs (${clip(cause.trim(), LONGEST_LINE)}). That says nothing of the change. Try again once the registry answers.`;
  return { report: { ...report, status: "INCOMPLETE" }, outcome: incomplete("download_failed", detail) };
}

/** Gives only the words that matched, since this output has not been searched for secrets. */
async function askPip(
  { argv }: Step,
  { instance, signal, onChild }: StepContext,
): Promise<string | undefined> {
  const variables = (given: Record<string, string>): Record<string, string> => ({
    ...given,
    PIP_VERBOSE: "4",
  });
  const program = await instance.start(argv, { network: true, variables });
  if (program.id !== undefined) onChild(program.id);
  const stop = (): void => void program.stop();
  const limit = AbortSignal.any([signal, AbortSignal.timeout(SECOND_LOOK_MS)]);
  limit.addEventListener("abort", stop);
  const { code, printed } = await outputOf(program);
  limit.removeEventListener("abort", stop);
  if (code === undefined || code === 0) return "pip's index did not answer";
  return UNAVAILABLE.exec(printed.join("\n").match(PIP_CAUSE)?.join("\n") ?? "")?.[0];
}
