import { build } from "esbuild";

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
  logLevel: "warning",
});
