import { build } from "esbuild";

await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: ["replay.mjs"],
  outfile: process.argv[2],
  bundle: true,
  format: "esm",
  platform: "node",
  logLevel: "warning",
});
