import { readFile } from "node:fs/promises";
import { build } from "esbuild";
import { compile } from "vega-lite";

/** So that no view carries Vega-Lite, or waits for it. */
const toVega = {
  name: "vega-lite",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.vl\.json$/ }, async ({ path }) => {
      const { spec } = compile(JSON.parse(await readFile(path, "utf8")));
      return { contents: JSON.stringify(spec), loader: "json" };
    }),
};

const shared = {
  absWorkingDir: import.meta.dirname,
  outdir: process.argv[2] ?? "../src/trajledger/_static",
  bundle: true,
  minify: true,
  logLevel: "warning",
};

await build({
  ...shared,
  entryPoints: {
    article: "src/hosts/article.ts",
    loader: "src/hosts/loader.ts",
    report: "src/hosts/report.ts",
    sessions: "src/hosts/sessions.tsx",
    snapshot: "src/hosts/snapshot.ts",
    widget: "src/hosts/widget.tsx",
  },
  format: "esm",
  target: "es2022",
  // Styles go into the widget's shadow root, so they are imported as strings.
  loader: { ".css": "text" },
  plugins: [toVega],
});

// A report of several parts has these in its head, so that it reads well before any script runs.
await build({ ...shared, entryPoints: { article: "src/article/article.css" } });
