/** The `onload` of a snapshot's frame. It runs in the notebook, whose theme the sandboxed frame cannot see. */

import { watchHostTheme } from "./theme";

declare const event: Event;

const frame = event.currentTarget as HTMLIFrameElement;
const inner = frame.contentWindow;
const gone = new AbortController();
const stop = watchHostTheme(frame, (dark) => {
  // A frame that is put back into the page loads anew, in another window.
  if (frame.contentWindow === inner) inner?.postMessage({ hostTheme: dark ? "dark" : "light" }, "*");
  else gone.abort();
});
gone.signal.addEventListener("abort", stop);

// A report of several parts is as tall as its content, so that only the notebook scrolls.
// In an `onload`, a bare name would be the frame's own method.
window.addEventListener(
  "message",
  ({ source, data }) => {
    // One that is not laid out yet has no height, and with none it would never be.
    if (source === inner && data?.height > 0) frame.style.height = `${data.height}px`;
  },
  { signal: gone.signal },
);
