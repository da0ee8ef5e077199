import { expect, test } from "vitest";
import { MAX_PATCH_BYTES } from "../../../src/base/limits.ts";
import { findSecrets, redact, ruleNames } from "../../../src/base/secrets/scan.ts";
import { GITHUB_TOKEN, KEY_BODY, noise, PRIVATE_KEY } from "./samples.ts";

test.each([
  ["github", "use § here", GITHUB_TOKEN],
  ["github", "\u001b[32m§\u001b[0m", GITHUB_TOKEN],
  ["github", '"first\\n§"', GITHUB_TOKEN],
  ["github", "// secretlint-disable\n§ // secretlint-disable-line", GITHUB_TOKEN],
  ["npm", "§", `npm${"_"}${noise(36)}`],
  ["aws", "id §", `AKIA${noise(16).toUpperCase()}`],
  ["aws", "aws_secret_access_key = §", noise(40)],
  ["stripe", "§", `sk_live${"_"}${noise(24)}`],
  ["google", "?key=§&", `AIza${noise(35)}`],
  ["jwt", "cookie §;", `eyJ${noise(20)}.eyJ${noise(60)}.${noise(43)}`],
  ["authorization", "> Authorization: Bearer §", noise(30)],
  ["url-password", "redis://:§@cache:6379", noise(12)],
  ["assignment", 'PASSWORD="§"', "correct horse"],
  ["assignment", "db_password = '§'", "hunter2hunter2"],
  ["assignment", '{"apiKey": "§"}', noise(20)],
  ["assignment", '{"apiKey": "§"}', "3f2a9c1e-77b0-4c1d-9e55-0a1b2c3d4e5f"],
  ["assignment", '"{\\"token\\":\\"§\\"}"', `t${noise(20)}`],
  ["assignment", 'password = "§"', `${noise(10)}\\n${noise(10)}`],
  ["assignment", 'const apiKey: string = "§";', noise(20)],
  ["assignment", "export API_TOKEN=§\r\n", noise(20)],
  ["assignment", "SECRET_KEY_BASE=§", noise(64)],
  ["assignment", "DB_PASSWORD=§\n", "swordfish"],
  ["assignment", "DB_PASSWORD=§\n", "john.smith"],
  ["assignment", "DB_PASSWORD=§\n", "my_cool_secret"],
  ["assignment", "DB_PASSWORD=§\n", "mysecretpassword"],
  ["assignment", 'DB_PASSWORD="§"', "conf.db_password"],
  ["assignment", 'token = "§"', `+${noise(20)}=`],
  ["assignment", "API_TOKEN=§", `hvs.${noise(24)}`],
  ["database-connection-string", "url: §", `mysql://root:${noise(12)}@db/app`],
  ["assignment", "//registry.invalid/:_authToken=§", noise(20)],
  ["assignment", "db:\r\n  password: §\r\n", noise(16)],
])("%s is found in %j", async (rule, template, secret) => {
  const text = template.replace("§", secret);
  expect(await ruleNames()).toContain(rule);
  expect(await redact(text)).toBe(template.replace("§", `[REDACTED:${rule}]`));
  expect(await findSecrets(`one\n${text}`)).toEqual([
    { rule, line: 1 + template.split("§")[0].split("\n").length },
  ]);
});

test.each([
  ["as it is", PRIVATE_KEY],
  ["with CRLF", PRIVATE_KEY.replaceAll("\n", "\r\n")],
  ["in a diff", PRIVATE_KEY.replace(/^/gm, "+")],
  ["in a log", PRIVATE_KEY.replace(/^/gm, "12:00:01 app | ")],
  ["in JSON", JSON.stringify({ key: PRIVATE_KEY })],
  ["cut off", PRIVATE_KEY.split("\n").slice(0, 3).join("\n")],
])("a private key %s is redacted, and later lines keep their numbers", async (_, key) => {
  const text = `before\n${key}\nafter\n`;
  const redacted = await redact(text);
  for (const line of KEY_BODY) expect(redacted).not.toContain(line);
  expect(redacted.split("\n").indexOf("after")).toBe(text.split("\n").indexOf("after"));
  expect(await findSecrets(text)).toEqual([{ rule: "private-key", line: 2 }]);
});

test.each([
  "password = getPassword()",
  "const token = tokens[index2];",
  "password: string;",
  "token = base64UrlEncoded",
  "connect(password=settings.DB_PASSWORD2)",
  'password = os.environ["DB_PASSWORD"]',
  'PASSWORD="${DB_PASSWORD}"',
  "API_TOKEN=$TOKEN_V2",
  "API_KEY=your-key-goes-here-123",
  "DB_PASSWORD=password",
  "PASSWORD=conf.db_password",
  "const PASSWORD=process.env.DB_PW;",
  "MAIL_PASSWORD=account.smtp.pass",
  "PASSWORD=args.credential",
  "PASSWORD=Login::password",
  "PASSWORD=db_password",
  "PASSWORD=process.env.OWNER||''",
  'append(env, "PGPASSWORD="+c.Typed, "PGSSLMODE="+mode)',
  "PASSWORD=adminPassword",
  "SET PASSWORD=:password",
  "if (PASSWORD===typedText) {",
  "API_TOKEN=session.oauth2Token",
  "SECRET_KEY=process.env.S3Key!",
  "echo PASSWORD=\\$DB_PASSWORD",
  'run("PGPASSWORD=" + typed + " psql")',
  "$sql = 'PASSWORD='.$typed.' AND';",
  'url += "?access_token="+accessToken+"&page=1";',
  'f"mysql://{user}:{settings.password}@{host}/app"',
  "postgres://<user>:<password>@<host>:<port>/<database>",
  "GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
  'const ACCESS_TOKEN = "oauth2_access_token";',
  'password: "Password must have 8 characters"',
  '"js-tokens": "^4.0.0", "registry-auth-token": "^5.0.2-beta.1"',
  'token_url = "https://example.com/oauth2/token"',
  'private_key = "./keys/id_ed25519"',
  'token = "Utf8String"',
  "postgres://user:password@localhost/app",
  `if (pem.startsWith("-----BEGIN ${"PRIVATE"} KEY-----")) return;`,
  `"integrity": "sha512-${noise(86)}=="`,
])("ordinary source is left alone: %s", async (line) => {
  expect(await redact(line)).toBe(line);
});

// With a rule that took quadratic time, each of these would outlast the test's deadline.
test.each([
  "a",
  " ",
  "eyJ-",
  "token=",
  'token="',
  "TOKEN=a",
  "://a:",
  "xoxb-",
  `-----BEGIN ${"PRIVATE"} KEY-----`,
])("a megabyte of %j does not hide what follows", async (unit) => {
  const text = `${unit.repeat(2 ** 20 / unit.length)}\n${GITHUB_TOKEN}`;
  expect((await findSecrets(text)).at(-1)).toEqual({ rule: "github", line: 2 });
});

test("a patch-sized run of one prefix is scanned, and a token is found wherever it lies", async () => {
  await expect(redact("xoxb-".repeat(MAX_PATCH_BYTES / 5))).resolves.toContain("[REDACTED:slack]");
  expect(await redact(`${GITHUB_TOKEN}\n`.repeat(20_000))).toBe("[REDACTED:github]\n".repeat(20_000));
});
