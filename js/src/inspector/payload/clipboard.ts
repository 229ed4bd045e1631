/** Rejects if the browser refuses both ways of copying. */
export async function copyText(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // There is no clipboard API on plain http origins, and a frame may be denied it.
    if (!copyByCommand(text)) throw new Error("The browser refused to copy");
  }
}

function copyByCommand(text: string): boolean {
  function supply(event: ClipboardEvent) {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
    // The notebook would copy its selected cell instead.
    event.stopImmediatePropagation();
  }
  window.addEventListener("copy", supply, true);
  try {
    return document.execCommand("copy");
  } finally {
    window.removeEventListener("copy", supply, true);
  }
}
