/** Each view's `_esm`. It is tiny, because anywidget gives that only 2 s to load, and sends it with every view. */

import type { AnyModel } from "@anywidget/types";
import type { Incoming, Pushed } from "../source/kernel";

type Bundle = Pick<typeof import("./sessions"), "mount">;

const PATIENCE_MS = 1000;

const WAITING: Record<string, string> = {
  en: "The live view is waiting for its kernel. If that is gone, run the cell again.",
  zh: "实时视图正在等待内核。如果内核已断开，请重新运行单元格。",
};

/** A bundle as the views of one page share it. It comes in a message to any of them. */
class Shared {
  hasCome = false;
  isAskedFor = false;
  private resolve = (_: string) => {};
  private readonly source = new Promise<string>((done) => (this.resolve = done));
  private module: Promise<Bundle> | undefined;

  take(source: string): void {
    this.hasCome = true;
    this.resolve(source);
  }

  load(): Promise<Bundle> {
    this.module ??= this.source.then((source) => {
      const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
      return import(url).finally(() => URL.revokeObjectURL(url));
    });
    return this.module;
  }
}

const page = globalThis as { trajledgerBundles?: Map<string, Shared> };

function bundleOf(model: AnyModel): Shared {
  page.trajledgerBundles ??= new Map();
  const key = `${model.get("_bundle")} ${model.get("_bundle_digest")}`;
  const shared = page.trajledgerBundles.get(key) ?? new Shared();
  page.trajledgerBundles.set(key, shared);
  return shared;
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

function tellIfAlive(model: AnyModel, isOnShow: boolean): void {
  try {
    model.send({ on_show: isOnShow });
  } catch {
    // The kernel is gone, and follows nothing.
  }
}

export default () => {
  // The widget's state holds no log text, since a notebook may store it. This does, for as long as the page lives.
  const pushed: Pushed = {};
  let outputs = 0;
  let resolve = () => {};
  const hasFrame = new Promise<void>((done) => (resolve = done));
  return {
    initialize({ model }: { model: AnyModel }) {
      model.on("msg:custom", (message: Incoming) => {
        if ("bundle" in message) bundleOf(model).take(message.bundle);
        if ("pushed" in message && Object.assign(pushed, message.pushed).frame) resolve();
        if ("roll_call" in message && outputs > 0) model.send({ on_show: true });
      });
    },
    render({ model, el }: { model: AnyModel; el: HTMLElement }) {
      const [hiding, waiting] = [styleHiding(model.get("_summary_class")), notice(model.get("lang"))];
      const [shared, shown] = [bundleOf(model), new AbortController()];
      const { signal } = shown;
      let unmount: (() => void) | undefined;
      el.append(hiding);
      // The kernel follows a log only while some output shows it. A reloaded page has missed the frames so far.
      outputs++;
      model.send({ on_show: true, lacks_frame: !pushed.frame });
      addEventListener("pagehide", () => tellIfAlive(model, false), { signal });
      addEventListener("pageshow", () => tellIfAlive(model, true), { signal });

      // One view asks for all. The others ask only if that brings nothing, since its widget may be gone.
      const asksFirst = !shared.hasCome && !shared.isAskedFor;
      shared.isAskedFor = true;
      if (asksFirst) model.send({ lacks_bundle: true });
      const timer = setTimeout(() => {
        if (!shared.hasCome || !pushed.frame) hiding.replaceWith(waiting);
        if (!shared.hasCome && !asksFirst) model.send({ lacks_bundle: true });
      }, PATIENCE_MS);

      async function draw(): Promise<void> {
        const bundle = await shared.load();
        await hasFrame;
        if (signal.aborted) return;
        waiting.replaceWith(hiding);
        unmount = bundle.mount(el, model, pushed);
      }

      draw().catch((error: Error) => {
        waiting.textContent = error.message;
        hiding.replaceWith(waiting);
      });
      return () => {
        shown.abort();
        clearTimeout(timer);
        unmount?.();
        el.replaceChildren();
        if (--outputs === 0) tellIfAlive(model, false);
      };
    },
  };
};
