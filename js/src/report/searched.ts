import type { Failure } from "../source/protocol";
import type { Contents } from "./contents";
import type { Packed } from "./format";

/** The full texts of a record that a search looks at, in the order in which it prefers their hits. */
export async function searchedTexts(contents: Contents, record: number): Promise<string[]> {
  const { detail } = await contents.entry({ isRecord: true, index: record });
  const text = async (from: Packed, ...names: string[]) =>
    ((await contents.part(from, ...names, "$")) as string | null) ?? "";
  const failure = async (from: Packed) => {
    const found = (await contents.part(from, "failure")) as Failure | null;
    return [found?.code, found?.message].filter(Boolean).join(": ");
  };
  const texts = [
    await text(detail, "message", "text"),
    await text(detail, "message", "reasoning"),
    ...argumentTexts(await text(detail, "call", "arguments")),
    await text(detail, "call", "result"),
    await text(detail, "call", "progress"),
    await text(detail, "prompt", "system"),
    await failure(detail),
  ];
  for (const attempt of ((await contents.part(detail, "request", "attempts")) as Packed[] | null) ?? []) {
    texts.push(await failure(attempt), await text(attempt, "discarded"));
  }
  return texts.filter(Boolean);
}

/** Arguments are JSON inside a string, with escapes of their own. */
export function argumentTexts(json: string): string[] {
  if (!json.includes("\\")) return [json];
  const texts: string[] = [];
  const pending: unknown[] = [];
  try {
    pending.push(JSON.parse(json));
  } catch {
    return [json];
  }
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value === "string") texts.push(value);
    else if (typeof value === "object" && value !== null) {
      const inner = Array.isArray(value)
        ? value
        : [...Object.keys(value).filter((name) => !/^[a-z_]\w*$/i.test(name)), ...Object.values(value)];
      for (let i = inner.length - 1; i >= 0; i--) pending.push(inner[i]);
    }
  }
  return [...texts, json];
}
