import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, transform } from "esbuild";

rmSync("dist", { recursive: true, force: true });

/** zod's 50 other locales are half its size, and a namespace re-export keeps them from being shaken out. */
const englishOnly = {
  name: "english-only",
  setup: (bundler) =>
    bundler.onLoad({ filter: /zod[/\\]v4[/\\]locales[/\\]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

/** The SDK's default JSON Schema validator is a third of its size, and serves only helpers that Patchgate does not call. */
const smallValidator = {
  name: "small-validator",
  setup: (bundler) =>
    bundler.onLoad({ filter: /@modelcontextprotocol[/\\]server[/\\]dist[/\\]shimsNode\.mjs$/ }, () => ({
      contents: `export { default as process } from "node:process";
        export { CfWorkerJsonSchemaValidator as DefaultJsonSchemaValidator } from "@modelcontextprotocol/server/validators/cf-worker";`,
    })),
};

/** oidc-provider tells its models apart by their class names, which bundling would change or drop. */
const namedModels = {
  name: "named-models",
  setup: (bundler) =>
    bundler.onLoad({ filter: /oidc-provider[/\\]lib[/\\]models[/\\]/ }, async ({ path }) => ({
      contents: (await transform(readFileSync(path, "utf8"), { keepNames: true, minifySyntax: true })).code,
    })),
};

// Bundled, because loading hundreds of module files would cost every server and runner a fifth of a second.
const forNode = {
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  sourcemap: true,
  sourcesContent: false,
  plugins: [englishOnly, smallValidator, namedModels],
  metafile: true,
  logLevel: "warning",
  // Some of the bundled packages are CommonJS.
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
};

// The runner has a bundle of its own. Then neither it nor a server loads code that only the other calls.
const programs = await Promise.all([
  build({ ...forNode, entryPoints: { patchgate: "src/cli/bin.ts", index: "src/index.ts" } }),
  build({
    ...forNode,
    entryPoints: { runner: "src/operations/runner/main.ts" },
    chunkNames: "runner-[name]-[hash]",
  }),
]);

const BROWSER = "src/web/browser";
const forBrowser = { bundle: true, format: "esm", minify: true, metafile: true, logLevel: "warning" };

const [page, card] = await Promise.all([
  build({
    ...forBrowser,
    entryPoints: ["main.tsx", "main.css", "index.html", "icon.svg"].map((file) => `${BROWSER}/page/${file}`),
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: "dist/review",
  }),
  build({
    ...forBrowser,
    entryPoints: [`${BROWSER}/card/main.tsx`, `${BROWSER}/card/main.css`],
    outdir: "card",
    write: false,
  }),
]);

// A host takes the card as one document. esbuild escapes any text that would close these tags.
const cardPart = (extension) => card.outputFiles.find(({ path }) => path.endsWith(extension)).text;
writeFileSync(
  "dist/card.html",
  `<!doctype html><html lang="en"><meta charset="utf-8"><title>Patchgate</title><style>${cardPart(".css")}</style>` +
    `<script type="module">${cardPart(".js")}</script></html>`,
);

writeFileSync("dist/THIRD-PARTY-NOTICES.txt", notices([...programs, page, card]));

/** The licence of every package that went into the bundles. */
function notices(results) {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  return [...folders]
    .filter((folder) => existsSync(join(folder, "package.json")))
    .map((folder) => {
      const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
      const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
      return [
        `${name} ${version} (${license})`,
        ...files.map((file) => readFileSync(join(folder, file), "utf8")),
      ].join("\n\n");
    })
    .join(`\n\n${"-".repeat(80)}\n\n`);
}
