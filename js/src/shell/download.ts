import type { ExportCall, Exported } from "../source/protocol";
import type { DataSource } from "../source/source";

const KEEP_URL_MS = 60_000;

/** Has the kernel write a file, and fetches it in parts. Null if it was cancelled. */
export async function fetchExport(
  source: Pick<DataSource, "call">,
  order: Omit<ExportCall, "id">,
  signal: AbortSignal,
  onFetched: (share: number) => void,
): Promise<{ file: Exported; content: Blob } | null> {
  const id = Math.random().toString(36).slice(2);
  // Nothing is left to do if the kernel cannot be told.
  const end = () => void source.call("export_end", { id }).catch(() => null);
  signal.addEventListener("abort", end);
  try {
    const file = await source.call("export", { id, ...order });
    if (!file) return null;
    const parts: Blob[] = [];
    for (let offset = 0; offset < file.bytes && !signal.aborted; ) {
      onFetched(offset / file.bytes);
      const binary = atob(await source.call("export_part", { id, offset }));
      if (!binary) throw new Error("The exported file ended early.");
      const bytes = new Uint8Array(binary.length);
      for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
      parts.push(new Blob([bytes]));
      offset += bytes.length;
    }
    return signal.aborted ? null : { file, content: new Blob(parts, { type: "application/octet-stream" }) };
  } finally {
    signal.removeEventListener("abort", end);
    if (!signal.aborted) end();
  }
}

export function save(content: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  // The browser may still be asking where to put it.
  setTimeout(URL.revokeObjectURL, KEEP_URL_MS, link.href);
}
