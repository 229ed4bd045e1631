const POLL_MS = 10;

/** The text of one of a report's inert script elements, which hold gzip in base64. */
export async function embedded(id: string): Promise<string> {
  // The report starts while the browser is still reading its file, so the element may be yet to come.
  while (document.readyState === "loading" && !document.getElementById(id)?.nextSibling) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  const bytes = bytesOf(id);
  try {
    const packed = new Response(bytes).body as ReadableStream<Uint8Array<ArrayBuffer>>;
    return await new Response(packed.pipeThrough(new DecompressionStream("gzip"))).text();
  } catch (cause) {
    throw damaged(id, cause);
  }
}

export function bytesOf(id: string): Uint8Array<ArrayBuffer> {
  const base64 = document.getElementById(id)?.textContent;
  if (!base64) throw new Error(`This report is damaged: it lacks its part "${id}".`);
  try {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
    return bytes;
  } catch (cause) {
    throw damaged(id, cause);
  }
}

function damaged(id: string, cause: unknown): Error {
  return new Error(`This report is damaged: its part "${id}" cannot be unpacked.`, { cause });
}
