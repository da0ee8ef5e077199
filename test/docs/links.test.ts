import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";

const ROOT = resolve(import.meta.dirname, "../..");

const below = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" }).map((name) =>
    join(ROOT, folder, name),
  );

function leadsSomewhere(file, anchor?) {
  if (!existsSync(file) || anchor === undefined) return existsSync(file);
  const headings = readFileSync(file, "utf8").match(/(?<=^#+ ).*/gm) ?? [];
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  return headings.map(slug).includes(anchor);
}

test("every link between the pages leads to a page and a heading", () => {
  const pages = [
    ...["README.md", "CONTRIBUTING.md", "SECURITY.md"].map((name) => join(ROOT, name)),
    ...below("docs"),
  ];
  const broken = pages
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) =>
      [...readFileSync(page, "utf8").matchAll(/\]\(([^)#:]*)(?:#([^)]+))?\)/g)]
        .filter(([, path, anchor]) => !leadsSomewhere(path ? join(dirname(page), path) : page, anchor))
        .map(([link]) => `${page} ${link}`),
    );
  expect(broken).toEqual([]);
});

test("every page that the source names is there", () => {
  const named = below("src")
    .filter((file) => /\.tsx?$/.test(file))
    .flatMap((file) => readFileSync(file, "utf8").match(/docs\/[\w/-]+\.md/g) ?? []);
  expect(named.length).toBeGreaterThan(0);
  expect(named.filter((page) => !existsSync(join(ROOT, page)))).toEqual([]);
});

test("no page for users cites a source file", () => {
  const cited = [join(ROOT, "README.md"), ...below("docs/guide"), ...below("docs/reference")]
    .flatMap((page) => readFileSync(page, "utf8").match(/\b(src|test)\/[\w/.-]+\.(tsx?|mjs)\b/g) ?? [])
    .filter((path) => existsSync(join(ROOT, path)));
  expect(cited).toEqual([]);
});
