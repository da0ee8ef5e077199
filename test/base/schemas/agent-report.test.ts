import { expect, test } from "vitest";
import { splitReport } from "../../../src/base/schemas/agent-report.ts";

const report = { files_changed: ["a.ts"], checks: [{ command: "npm test", passed: true }] };
const fenced = (value, language = "json") => `\`\`\`${language}\n${JSON.stringify(value, null, 2)}\n\`\`\``;

test.each([
  ["last", `Done.\n\n${fenced(report)}\n`],
  ["first", `${fenced(report, "")}\nDone.`],
  ["with CRLF", `Done.\n${fenced(report)}`.replaceAll("\n", "\r\n")],
])("a report that comes %s is taken out of the answer", (_, message) => {
  expect(splitReport(message)).toEqual({ answer: "Done.", report });
});

test("other JSON stays in the answer", () => {
  const answer = `The config:\n${fenced({ port: 1 })}\nand\n\`\`\`json\n{broken\n\`\`\``;
  expect(splitReport(answer)).toEqual({ answer });
  expect(splitReport(`${answer}\n${fenced(report)}`)).toEqual({ answer, report });
});
