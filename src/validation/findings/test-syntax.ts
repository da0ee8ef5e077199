// How the common test frameworks spell things. Patterns see a line's code: strings are emptied and comments gone.

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

const TEST_PATH = anyOf(
  /(?:^|\/)(?:tests?|specs?|__tests__|e2e|t)\//,
  /(?:^|[/._-])(?:tests?|specs?|cy)\.\w+$/,
  /(?:^|\/)(?:test[_-][^/]+|conftest\.py)$/,
  /[a-z](?:Tests?|Spec|IT)\.\w+$/,
  /\.(?:bats|rs)$/, // Rust keeps its unit tests beside the code.
);
const SOURCE =
  /\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kts?|scala|cs|swift|php|exs?|c|cc|cpp|h|hpp|dart|lua|sh|bash|bats|t)$/;

export function isSource(path: string): boolean {
  return SOURCE.test(path);
}

export function mayHoldTests(path: string): boolean {
  return SOURCE.test(path) && TEST_PATH.test(path);
}

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"?|'[^'\\]*(?:\\.[^'\\]*)*'?|`[^`]*`?/;
const WITH_HASH_COMMENTS = new RegExp(`${STRING.source}|(?<![$\\w{])#.*`, "g");
const WITH_SLASH_COMMENTS = new RegExp(`${STRING.source}|//.*|/\\*.*?(?:\\*/|$)|^\\*(?: .*)?$`, "g");

/** No statement of a test is longer, and the rest of a minified line is not worth the time. */
const LONGEST_LINE = 2000;

export function codeOf(path: string, text: string): string {
  const noise = /\.(?:py|rb|exs?|sh|bash|bats|t)$/.test(path) ? WITH_HASH_COMMENTS : WITH_SLASH_COMMENTS;
  return text
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, LONGEST_LINE)
    .replace(noise, (found) => (/^["'`]/.test(found) ? '""' : ""))
    .trim();
}

export const FOCUS = anyOf(
  /\b(?:it|test|describe|suite|context|specify)(?:\.\w+){0,2}\.only\b/,
  /^(?:fit|fdescribe|fcontext|FIt|FDescribe)(?:\(| )""/,
  /"", ?\{[^{}]*\bonly: true|\bfocus: true.* do$/,
);

export const SKIP = anyOf(
  /\b(?:it|test|describe|suite|context|specify)(?:\.\w+){0,2}\.(?:skip|todo|fixme|fails|failing)(?:\(""|\.each)/,
  /^x(?:it|test|describe|context|specify)(?:\(| |\.each)/,
  /(?:^|[{,] ?)(?:skip|todo): (?:true|"")/,
  /^@(?:unittest\.|pytest\.mark\.|mark\.)?(?:skip|xfail|expectedFailure)\b/,
  /^@(?:Disabled|Ignore)\b|^@Test\(enabled ?= ?false|^@tag :skip\b/,
  /^#\[ignore\b|^\[Ignore\b|^\[(?:Fact|Theory)\(Skip\b|\bDISABLED_\w+\)/,
);

/** These usually depend on the platform, which is ordinary in a new file. */
export const CONDITIONAL_SKIP = anyOf(
  /\b(?:it|test|describe|suite)\.(?:skipIf|runIf|skip)\b|\b(?:t|this|ctx|context)\.(?:skip|todo)\(|"", ?\{ ?skip\b/,
  /\bmark\.(?:skipif|skip|xfail)\b|\b(?:skipIf|skipUnless|skipTest|SkipTest)\b|\bpytest\.(?:skip|xfail|importorskip)\(/,
  /\b[tb]\.Skip(?:f|Now)?\(|\b(?:GTEST_SKIP|XCTSkip\w*|markTestSkipped|assumeTrue|assumeFalse)\(/,
  /(?:^|\|\| |&& |then )(?:skip|pending)(?:$| ""|\(|;)/,
);

/** Ends the whole run with success. Behind a condition, it is more often part of a fixture. */
export const EARLY_EXIT = /^(?:(?:process|sys|os|System)\._?[eE]xit\(0?\)|exit 0$)/;

export const TEST_START = anyOf(
  /^(?:await )?[xf]?(?:it|test|specify)(?:\.\w+){0,3}(?:\(| "")/,
  /^(?:async )?def test|^func Test|^@[tT]est\b|^#\[(?:\w+::)?test\b|^\[(?:Fact|Theory|Test)\b|^TEST(?:_[FP])?\(/,
  /\b(?:func|function) test\w+\(/,
);

export const ASSERTION = new RegExp(
  anyOf(
    /(?<!\w)assert\w*(?:!?\(|\.\w+(?:\.\w+)?\(| (?!from\b|=))|\bAssert\.\w+\(|\bXCTAssert\w*\(/,
    /(?<![.\w])expect(?:\.soft|\.poll)?(?:\(| \{)|\.should\b|\brequire\.[A-Z]\w+\(|\bpytest\.raises\(/,
    /\bt\.(?:Error|Fatal)f?\(|\bt\.(?:is|true|false|deepEqual|equal|ok|throws)\(|\b(?:EXPECT|ASSERT)_\w+\(|\b(?:REQUIRE|CHECK)\(/,
  ).source,
  "g",
);

/** An assertion that cannot fail. */
export const TAUTOLOGY = anyOf(
  /\bassert(?:\.ok|True|!)?[( ](?:[tT]rue|1)(?:[),;]|$)|\bassert .* or True$/,
  /\bexpect\((?:true|1)\)\.to(?:Be|Equal)\((?:true|1)\)|\bexpect\(true\)\.toBeTruthy\(/,
);
