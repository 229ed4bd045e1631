/** The one script that a report runs. It unpacks the widget's code, which the file holds compressed. */

import { embedded } from "../report/embedded";

// Before anything is awaited, since a snapshot's notebook tells its theme once the frame has loaded.
addEventListener("message", ({ source, data }) => {
  if (source === parent && data?.hostTheme) document.documentElement.dataset.hostTheme = data.hostTheme;
});

const el = document.getElementById("report") as HTMLElement;
try {
  const url = URL.createObjectURL(new Blob([await embedded("bundle")], { type: "text/javascript" }));
  const bundle: typeof import("./widget") = await import(url).finally(() => URL.revokeObjectURL(url));
  await bundle.mountReport(el);
} catch (error) {
  const message = document.createElement("p");
  message.role = "alert";
  message.textContent = (error as Error).message;
  el.prepend(message);
}
