// GitHub's expressions, as far as they can be known without a run. Undefined stands for an unknown value.

export type Scope = Record<string, unknown>;

const TOKEN = /'(?:[^']|'')*'|[\w.*-]+(?:\[[^\]]*\][\w.-]*)*|[=!<>]=|&&|\|\||\S/g;
const MAX_TOKENS = 500;
/** These contexts are known whole, so what they lack is null. */
const COMPLETE = ["matrix", "inputs"];
const LITERALS = new Map<string, unknown>([
  ["true", true],
  ["false", false],
  ["null", null],
]);

function textOf(value: unknown): string {
  return typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
}

const lower = (value: unknown): string => textOf(value).toLowerCase();

const FUNCTIONS = new Map<string, (...args: unknown[]) => unknown>([
  ["always", () => true],
  ["success", () => true],
  ["failure", () => false],
  ["cancelled", () => false],
  ["startswith", (a, b) => lower(a).startsWith(lower(b))],
  ["endswith", (a, b) => lower(a).endsWith(lower(b))],
  ["contains", (a, b) => lower(a).includes(lower(b))],
  [
    "format",
    (a, ...rest) => textOf(a).replace(/\{(\d)\}/g, (_, at: string) => textOf(rest[Number(at)] ?? null)),
  ],
]);

const COMPARISONS = new Map<string, (a: unknown, b: unknown) => boolean>([
  ["==", (a, b) => lower(a) === lower(b)],
  ["!=", (a, b) => lower(a) !== lower(b)],
  ["<", (a, b) => Number(a) < Number(b)],
  [">", (a, b) => Number(a) > Number(b)],
  ["<=", (a, b) => Number(a) <= Number(b)],
  [">=", (a, b) => Number(a) >= Number(b)],
]);

function evaluate(source: string, scope: Scope): unknown {
  const tokens = source.match(TOKEN) ?? [];
  if (tokens.length > MAX_TOKENS) return undefined;
  let at = 0;
  const takes = (token: string): boolean => tokens[at] === token && ++at > 0;

  function either(): unknown {
    const left = both();
    if (!takes("||")) return left;
    const right = either();
    if (left === undefined) return right === true ? true : undefined;
    return left ? left : right;
  }
  function both(): unknown {
    const left = comparison();
    if (!takes("&&")) return left;
    const right = both();
    if (left === undefined) return right === false ? false : undefined;
    return left ? right : left;
  }
  function comparison(): unknown {
    const left = operand();
    const compare = COMPARISONS.get(tokens[at] ?? "");
    if (!compare) return left;
    at++;
    const right = operand();
    return left === undefined || right === undefined ? undefined : compare(left, right);
  }
  function operand(): unknown {
    const token = tokens[at++] ?? "";
    if (token === "!" || token === "(") {
      const value = token === "!" ? operand() : either();
      if (token === "!") return value === undefined ? undefined : !value;
      takes(")");
      return value;
    }
    if (token.startsWith("'")) return token.slice(1, -1).replaceAll("''", "'");
    if (/^-?\d/.test(token)) return token;
    if (!takes("(")) return LITERALS.has(token) ? LITERALS.get(token) : lookUp(token, scope);
    const args: unknown[] = [];
    while (at < tokens.length && !takes(")")) if (!takes(",")) args.push(either());
    return args.includes(undefined) ? undefined : FUNCTIONS.get(token.toLowerCase())?.(...args);
  }

  const value = either();
  return at === tokens.length ? value : undefined;
}

function lookUp(path: string, scope: Scope): unknown {
  const keys = path.split(/[.[\]']+/).filter(Boolean);
  const value = keys.reduce<unknown>(
    (parent, key) => (parent && Object.hasOwn(parent, key) ? (parent as Scope)[key] : undefined),
    scope,
  );
  return value === undefined && COMPLETE.includes(keys[0] ?? "") ? null : value;
}

/** An expression whose value is unknown stays as it is written. */
export function interpolate(text: string, scope: Scope): string {
  return text.replace(/\$\{\{([^]{0,2000}?)\}\}/g, (whole, source: string) => {
    const value = evaluate(source, scope);
    return value === undefined ? whole : textOf(value);
  });
}

/** The truth of an `if`, or undefined if only a run can tell. */
export function truthOf(condition: string, scope: Scope): boolean | undefined {
  const value = evaluate(condition.replace(/\$\{\{|\}\}/g, ""), scope);
  return value === undefined ? undefined : Boolean(value);
}
