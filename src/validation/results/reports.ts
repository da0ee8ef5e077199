import * as z from "zod";
import { testResultSchema, type TestResult } from "../../base/schemas/tests.ts";
import { placeOfFrame } from "../failures/formats/java.ts";
import { matching, STACK_FRAME, until } from "../failures/format.ts";
import { descendants, parseXml, type XmlElement } from "./xml.ts";

// The files in which runners report each test. Each reader throws on a file that is not in its format.

/** JUnit's XML, as pytest, Surefire, Gradle and most other runners can write it. */
export function readJunit(text: string): TestResult[] {
  return descendants(parseXml(text), "testcase").map((testcase) => {
    const { file } = testcase.attributes;
    const name = junitName(testcase);
    const failure = testcase.children.find(({ tag }) => tag === "failure" || tag === "error");
    if (!failure) {
      return {
        name,
        file,
        status: testcase.children.some(({ tag }) => tag === "skipped") ? "skipped" : "passed",
      };
    }
    const lines = failure.text.split("\n");
    const raised = matching(lines, /^E /).map((line) => line.slice(1).trim());
    const message =
      raised.length > 0
        ? raised.join("\n")
        : (failure.attributes["message"] ?? until(lines, STACK_FRAME).join("\n"));
    const places = [
      ...matching(lines, /^\S+\.py:\d+:/),
      ...lines.flatMap(placeOfFrame),
      ...matching(lines, STACK_FRAME),
    ];
    return { name, file, status: "failed", message, places };
  });
}

/** A test of pytest's gets back the id by which it is run. */
function junitName({ attributes: { classname = "", name = "", file = "" } }: XmlElement): string {
  if (!file.endsWith(".py")) return classname === "" || classname === name ? name : `${classname}.${name}`;
  if (classname === "") return file;
  const module = file.slice(0, -".py".length).replaceAll(/[/\\]/g, ".");
  if (!`${classname}.`.startsWith(`${module}.`)) return `${classname}.${name}`;
  return [file, ...classname.slice(module.length).split(".").filter(Boolean), name].join("::");
}

const jestSchema = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string(),
      message: z.string().default(""),
      assertionResults: z.array(
        z.object({
          ancestorTitles: z.array(z.string()),
          title: z.string(),
          status: z.string(),
          failureMessages: z.array(z.string()).nullish(),
        }),
      ),
    }),
  ),
});

/** The JSON of Jest, which Vitest writes too. Tests get the names that each runner prints. */
export function readJestJson(text: string, runner: "jest" | "vitest"): TestResult[] {
  const failed = (error: string): Pick<TestResult, "status" | "message" | "places"> => {
    const lines = error.split("\n");
    return {
      status: "failed",
      message: until(lines, STACK_FRAME).join("\n"),
      places: matching(lines, STACK_FRAME),
    };
  };
  return jestSchema
    .parse(JSON.parse(text))
    .testResults.flatMap(({ name: file, assertionResults, ...whole }) => {
      if (assertionResults.length === 0 && whole.status === "failed")
        return { name: file, file, ...failed(whole.message) };
      return assertionResults.map(({ ancestorTitles, title, status, failureMessages }): TestResult => {
        const titles = [...ancestorTitles.filter(Boolean), title];
        const name = runner === "jest" ? titles.join(" › ") : [file, ...titles].join(" > ");
        if (status === "failed") return { name, file, ...failed(failureMessages?.[0] ?? "") };
        return { name, file, status: status === "passed" ? status : "skipped" };
      });
    });
}

/** What the probes write for Mocha and unittest: one result on each line. */
export function readResultLines(text: string): TestResult[] {
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => testResultSchema.parse(JSON.parse(line)));
}
