import { isIndented, STACK_FRAME, until, type OutputFormat } from "../format.ts";

/** Maven's Surefire, in versions 2 and 3. */
export const surefire: OutputFormat = {
  opens: /^(?:\[ERROR\] )?(?!Tests run: |\[)(\S.*?) (?:--)? Time elapsed: .*<<< (?:FAILURE|ERROR)!$/,
  continues: (line) => !/^\[(?:INFO|WARNING|ERROR)\]|^Results ?:|^Running /.test(line),
  read: ({ heading: [name = ""], body }) => ({
    name,
    message: until(body, STACK_FRAME),
    places: body.flatMap(placeOfFrame),
  }),
};

/** `at shop.Cart.total(Cart.java:4)` is `shop/Cart.java:4`. */
export function placeOfFrame(line: string): string[] {
  const [, method, place] = /^\s+at (?:[^\s(]*\/)?([^\s(/]+)\(([^()]+:\d+)\)/.exec(line) ?? [];
  return method === undefined ? [] : [[...method.split(".").slice(0, -2), place].join("/")];
}

/** Maven prints each of the errors of javac twice, the second time with its prefix on every line. */
export const mavenCompiler: OutputFormat = {
  opens: /^\[ERROR\] (.+?):\[(\d+),\d+\] (.+)/,
  continues: (line) => /^(?:\[ERROR\] )? {2}\S/.test(line),
  read: ({ heading: [file, line, message = ""], body }) => ({
    name: "error",
    message: [message, ...body.map((detail) => detail.replace("[ERROR] ", ""))],
    places: [`${file}:${line}`],
  }),
};

export const gradleTest: OutputFormat = {
  opens: /^(?=.* > )([^\s>].*) FAILED$/,
  continues: isIndented,
  read: ({ heading: [name = ""], body }) => ({
    name,
    message: until(body, STACK_FRAME),
    places: [...body.flatMap(placeOfFrame), ...body],
  }),
};
