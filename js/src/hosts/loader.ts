/** Each view's `_esm`. It is tiny, because anywidget gives that only 2 s to load, and sends it with every view. */

import type { InitializeProps, RenderProps } from "@anywidget/types";
import type { Incoming, Pushed } from "../source/kernel";

type Bundle = Pick<typeof import("./sessions"), "mount">;

const PATIENCE_MS = 1000;

const WAITING: Record<string, string> = {
  en: "The live view is waiting for its kernel. If that is gone, run the cell again.",
  zh: "实时视图正在等待内核。如果内核已断开，请重新运行单元格。",
};

const page = globalThis as { trajledgerBundles?: Map<string, Promise<Bundle>> };

function importOnce(digest: string, source: string): Promise<Bundle> {
  page.trajledgerBundles ??= new Map();
  let bundle = page.trajledgerBundles.get(digest);
  if (!bundle) {
    const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    bundle = import(url).finally(() => URL.revokeObjectURL(url));
    page.trajledgerBundles.set(digest, bundle);
  }
  return bundle;
}

/** Hides the static summary, which is the output after the widget, for as long as this is in the page. */
function styleHiding(name: string): HTMLElement {
  const style = document.createElement("style");
  const summary = `.${CSS.escape(name)}`;
  style.textContent = `${summary}, .jp-OutputArea-child:has(> * > ${summary}) { display: none !important }`;
  return style;
}

function notice(lang: string): HTMLElement {
  const line = document.createElement("p");
  line.role = "status";
  line.style.cssText = "margin: 4px 0; font: 12px sans-serif; opacity: 0.7";
  line.textContent = WAITING[lang] ?? "";
  return line;
}

export default () => {
  // The widget's state holds no log text, since a notebook may store it. This does, for as long as the page lives.
  const pushed: Pushed = {};
  let outputs = 0;
  let resolve = () => {};
  const hasFrame = new Promise<void>((done) => (resolve = done));
  return {
    initialize({ model }: InitializeProps) {
      model.on("msg:custom", (message: Incoming) => {
        if ("pushed" in message && Object.assign(pushed, message.pushed).frame) resolve();
        if ("roll_call" in message && outputs > 0) model.send({ on_show: true });
      });
      addEventListener("pagehide", () => outputs > 0 && model.send({ on_show: false }));
      addEventListener("pageshow", () => outputs > 0 && model.send({ on_show: true }));
    },
    render({ model, el, host }: RenderProps) {
      const [hiding, waiting] = [styleHiding(model.get("_summary_class")), notice(model.get("lang"))];
      const timer = setTimeout(() => pushed.frame || hiding.replaceWith(waiting), PATIENCE_MS);
      let unmount: (() => void) | undefined;
      let isGone = false;
      el.append(hiding);
      // The kernel follows a log only while some output shows it. A reloaded page has missed the frames so far.
      outputs++;
      model.send({ on_show: true, lacks_frame: !pushed.frame });

      async function draw(): Promise<void> {
        const holder = await host.getModel(model.get("_bundle"));
        const bundle = await importOnce(holder.get("digest"), holder.get("source"));
        await hasFrame;
        if (isGone) return;
        waiting.replaceWith(hiding);
        unmount = bundle.mount(el, model, pushed, host);
      }

      draw().catch((error: Error) => {
        waiting.textContent = error.message;
        hiding.replaceWith(waiting);
      });
      return () => {
        isGone = true;
        clearTimeout(timer);
        unmount?.();
        el.replaceChildren();
        if (--outputs === 0) model.send({ on_show: false });
      };
    },
  };
};
