/** Tells a secret from the other things that stand where one would: a placeholder, a name, or code. */

const PLACEHOLDER =
  /^\\?[$%<[*]|[$#]\{|\{\{|\{[\w.]*\}|\.\.\.|(.)\1{4}|example|placeholder|change_?me|your[_-]|dummy|redacted/i;

/** The code between two strings, as in `"token="+token+"&"`, which a pattern takes for a string of its own. */
const BETWEEN_STRINGS = /^\s*(?:[+.&,|].*[+.&,|(]\s*$|[+.&,%]\s|\))/;

/** A path, a URL, or words joined by punctuation, as in `ACCESS_TOKEN`, `auth.oauth2.token` or `X-Api-Key`. */
const NAME_OR_PLACE =
  /^(?:[.~]{0,2}\/[\w./-]*$|\w+:\/\/|(?:(?:[a-z]+|[A-Z]+|[A-Z][a-z]+)\d{0,3}[-_.:/]){1,9}[A-Za-z]+\d?$)/;

/** As in `Utf8String` and `^5.0.2-beta.1`. */
const TYPE_OR_VERSION = /^(?:[A-Z][a-z]+\d{1,2}(?:[A-Z][a-z]+){1,5}$|[\^~>=v]{0,2}\d+\.\d+\.\d)/;

/** A call, an index or a list, or the rest of `==` and `=>`. */
const EXPRESSION = /[()[\]{},]|^[=>]/;

/** A variable or a member of one, with the sigils that some languages put around it. */
const REFERENCE = /^[@:&!]?[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)*[@!?]?$/;
const MEMBER = /\.|->|::/;

/** `john.smith` can be a password, so a reference counts as code only if its words are those of code. */
const HOLDER =
  /^\W?(?:self|this|cls|process|import|os|env\w*|settings|conf(?:ig)?s?|cfg|args|opts|options|params|props|secrets|vars?|local|module|req|request|ctx)(?:\??\.|->|::)/i;
const SECRET_MEMBER = /(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key)\d?\W?$/i;
const PASSWORD_VARIABLE = /(?:[_@:&!](?:pass(?:word|wd)?|pwd?)|[a-z](?:Pass(?:word|wd)?|Pwd))[@!]?$/;

export function isLiteral(value: string): boolean {
  return !PLACEHOLDER.test(value) && !BETWEEN_STRINGS.test(value);
}

export function isNameOrPlace(value: string): boolean {
  return NAME_OR_PLACE.test(value);
}

/** For a value without quotes, which is text in a shell and an expression in most other languages. */
export function isCode(value: string): boolean {
  if (EXPRESSION.test(value) || HOLDER.test(value)) return true;
  return REFERENCE.test(value) && (MEMBER.test(value) ? SECRET_MEMBER : PASSWORD_VARIABLE).test(value);
}

export function looksGenerated(value: string): boolean {
  const isName = isNameOrPlace(value) || TYPE_OR_VERSION.test(value);
  return isLiteral(value) && !isName && /[a-z]/i.test(value) && /[\d!@#&*+]/.test(value);
}

export function looksChosen(value: string): boolean {
  return isLiteral(value) && !/^pass(?:word|wd)?$|^[A-Z_]+$|^[.~]{0,2}\//.test(value);
}

/** A URL whose password is filled in later, as in `mysql://{user}:{password}@host`. */
export function isUrlTemplate(text: string): boolean {
  const password = /^[\w+]*:\/\/[^:@]*:([^@]*)@/.exec(text)?.[1];
  return password !== undefined && /^(?:[$#]?\{.*\}|<.*>|\$\w+|%\w+%|%(?:\(\w+\))?[sv])$/.test(password);
}
