import { isIndented, startingAt, type OutputFormat } from "../format.ts";

const FRAME = /^ {2}File "(.+)", line (\d+)/;

/** Python's own runner. Before 3.11 the brackets hold the class alone. */
export const unittest: OutputFormat = {
  opens: /^(?:FAIL|ERROR): (\S+) \(([\w.]+)\)(.*)$/,
  continues: (line) => !/^={70}$|^Ran \d+ tests? in /.test(line),
  read({ heading: [method = "", owner = "", parameters = ""], body }) {
    const frames = body.flatMap((line) => FRAME.exec(line)?.slice(1).join(":") ?? []);
    const afterFrames = body.slice(body.findLastIndex((line) => FRAME.test(line)) + 1);
    const error = startingAt(afterFrames, /^\S/).filter((line) => isIndented(line) || !/^-{70}$/.test(line));
    const id = owner.endsWith(`.${method}`) ? owner : `${owner}.${method}`;
    return {
      name: id.replace("unittest.loader._FailedTest.", "") + parameters,
      message: error,
      places: frames.toReversed(),
    };
  },
};
