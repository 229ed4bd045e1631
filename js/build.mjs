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

await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: {
    loader: "src/hosts/loader.ts",
    report: "src/hosts/report.ts",
    sessions: "src/hosts/sessions.tsx",
    snapshot: "src/hosts/snapshot.ts",
    widget: "src/hosts/widget.tsx",
  },
  outdir: process.argv[2] ?? "../src/trajledger/_static",
  bundle: true,
  format: "esm",
  minify: true,
  target: "es2022",
  // Styles go into the widget's shadow root, so they are imported as strings.
  loader: { ".css": "text" },
  plugins: [toVega],
  logLevel: "warning",
});
