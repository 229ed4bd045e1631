/** The `onload` of a snapshot's frame. It runs in the notebook, whose theme the sandboxed frame cannot see. */

import { watchHostTheme } from "./theme";

declare const event: Event;

const frame = event.currentTarget as HTMLIFrameElement;
const inner = frame.contentWindow;
const stop = watchHostTheme(frame, (dark) => {
  // A frame that is put back into the page loads anew, in another window.
  if (frame.contentWindow === inner) inner?.postMessage({ hostTheme: dark ? "dark" : "light" }, "*");
  else stop();
});
