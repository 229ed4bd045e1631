/**
 * Makes calls on a report outside a browser, for tests/test_view_cases.py. A line of input is a JSON list of
 * `{path, calls}`. A line of output lists, for each, every call's answer and the frame after it, or is an error.
 */

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { gunzipSync } from "node:zlib";
import { Catalog } from "../src/report/catalog";
import { SnapshotSource } from "../src/report/source";
import { NO_FILTERS } from "../src/report/state";

async function replay({ path, calls }) {
  const elements = readFileSync(path, "utf8").matchAll(/<script[^>]* id="([\w-]+)">([^<]*)</g);
  const packed = new Map([...elements].map(([, id, base64]) => [id, base64]));
  const parts = async (id) => gunzipSync(Buffer.from(packed.get(id), "base64")).toString();
  const catalog = new Catalog(JSON.parse(await parts("index")));
  const source = await SnapshotSource.open(catalog, parts, { ...NO_FILTERS, selected: null });
  const results = [];
  for (const [op, args] of calls) {
    results.push({
      answer: await whole(source, args?.key, await source.call(op, args)),
      frame: source.current.frame,
    });
  }
  return results;
}

/** Puts the texts that paths lead to in their place, since each source names its paths in its own way. */
async function whole(source, key, value) {
  if (typeof value !== "object" || value === null) return value;
  const copy = Array.isArray(value) ? [] : {};
  for (const [name, part] of Object.entries(value)) {
    const isPath = name === ("clipped" in value ? "path" : "raw_path");
    copy[name] = await (isPath
      ? source.call("text", { key, path: part })
      : whole(source, value.voice ? value.row.key : key, part));
  }
  return copy;
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    const results = [];
    for (const job of JSON.parse(line)) results.push(await replay(job));
    console.log(JSON.stringify(results));
  } catch (error) {
    console.log(JSON.stringify(String(error?.stack ?? error)));
  }
}
