import { findPrivateKeys, PRIVATE_KEY_RULE } from "./private-keys.ts";
import type { SecretSpan } from "./span.ts";
import { isCode, isLiteral, isNameOrPlace, looksChosen, looksGenerated } from "./values.ts";

interface Rule {
  name: string;
  /** The secret is the group `secret`, or else the whole match. Every repetition is bounded, so a scan is linear. */
  pattern: RegExp;
  accept?: (secret: string) => boolean;
}

const SECRET_NAME =
  "(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private|auth|account)[_-]?key(?:_base)?)";

/** What the maintained rule set lacks. */
const RULES: Rule[] = [
  { name: "aws", pattern: /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/dg, accept: isLiteral },
  { name: "stripe", pattern: /\b[sr]k_live_[A-Za-z0-9]{20,200}/dg, accept: isLiteral },
  { name: "google", pattern: /\b(?:AIza[\w-]{35}|ya29\.[\w-]{30,2000})/dg, accept: isLiteral },
  { name: "anthropic", pattern: /\bsk-ant-[a-z]{3,5}\d\d-[\w-]{40,200}/dg },
  { name: "pypi", pattern: /\bpypi-AgE[\w-]{50,1000}/dg },
  { name: "jwt", pattern: /(?<![\w-])eyJ[\w-]{8,1000}\.eyJ[\w-]{8,6000}\.[\w-]{16,1000}/dg },
  {
    name: "authorization",
    pattern: /authorization["']?[ :=]{1,4}["']?(?:bearer|basic|token) (?<secret>[\w.~+/=-]{12,4000})/dgi,
    accept: (value) => isLiteral(value) && !isNameOrPlace(value),
  },
  {
    name: "url-password",
    pattern: /:\/\/[^\s:/@"'`]{0,200}:(?<secret>[^\s/@"'`]{6,500})@[\w[]/dg,
    accept: looksGenerated,
  },
  {
    // A quoted literal, in any language. An expression such as `getPassword()` has no quotes.
    name: "assignment",
    pattern: new RegExp(
      `${SECRET_NAME}\\\\?["']?(?:: ?&?\\w{1,20})?[ \\t]{0,40}(?::=|=>|[:=])[ \\t]{0,40}\\\\?["'\`](?<secret>[^\\s"'\`]{8,2000}?)\\\\?["'\`]`,
      "dgi",
    ),
    accept: looksGenerated,
  },
  {
    // People choose passwords, so under a constant's name even plain words count.
    name: "assignment",
    pattern: /(?:PASSWORD|PASSWD|PASSPHRASE)=(["'])(?<secret>[^\n"']{6,200})\1/dg,
    accept: looksChosen,
  },
  {
    // The unquoted form of `.env` files, `env` output and `.npmrc`.
    name: "assignment",
    pattern: /(?:PASSWORD|PASSWD|PASSPHRASE)=(?<secret>[^\s"'`;]{6,200})/dg,
    accept: (value) => !isCode(value) && looksChosen(value),
  },
  {
    name: "assignment",
    pattern: new RegExp(
      `(?:${SECRET_NAME.toUpperCase()}|_authToken|_auth|_password)=(?<secret>[^\\s"'\`;]{8,2000})`,
      "dg",
    ),
    accept: (value) => !isCode(value) && looksGenerated(value),
  },
  {
    // The unquoted form of YAML and INI. It must fill its line and hold digits inside, which a variable's name rarely does.
    name: "assignment",
    pattern: new RegExp(`${SECRET_NAME}(?::| ?=) ?(?<secret>[\\w+/!@#-]{12,2000}={0,2})(?=\\r?$)`, "dgim"),
    accept: (value) => looksGenerated(value) && /\d\D{1,20}\d{1,20}\D{1,20}\d/.test(value),
  },
];

export const OWN_RULE_NAMES = [PRIVATE_KEY_RULE, ...RULES.map(({ name }) => name)];

export function matchOwnRules(text: string): SecretSpan[] {
  const spans = findPrivateKeys(text);
  for (const { name, pattern, accept } of RULES) {
    for (const { indices } of text.matchAll(pattern)) {
      const [start, end] = indices?.groups?.["secret"] ?? indices?.[0] ?? [0, 0];
      if (accept?.(text.slice(start, end)) ?? true) spans.push({ rule: name, start, end });
    }
  }
  return spans;
}
