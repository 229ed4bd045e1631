/** A view inside the session browser, whose messages go by the browser's widget. */

import type { AnyModel } from "@anywidget/types";
import type { Embed } from "../sessions/source";
import type { Incoming } from "../source/kernel";
import loader from "./loader";

type Handler = (message: Incoming) => void;

function carriedModel(outer: AnyModel, view: string, signal: AbortSignal): AnyModel {
  const own: Record<string, string> = { _bundle: "widget.js", _summary_class: view };
  const handlers = new Set<Handler>();
  const unwrap: Handler = (message) => {
    if ("carried" in message && message.view === view) for (const each of handlers) each(message.carried);
  };
  outer.on("msg:custom", unwrap);
  signal.addEventListener("abort", () => outer.off("msg:custom", unwrap));
  return {
    get: (name: string) => own[name] ?? outer.get(name),
    set: (name: string, value: unknown) => outer.set(name, value),
    save_changes: () => outer.save_changes(),
    send: (carried: unknown) => outer.send({ carried, view }),
    on: (event: string, each: () => void) =>
      event === "msg:custom" ? handlers.add(each) : outer.on(event, each),
    off: (event: string, each: () => void) =>
      event === "msg:custom" ? handlers.delete(each) : outer.off(event, each),
  } as unknown as AnyModel;
}

export function embedding(outer: AnyModel): Embed {
  return (view, el, signal) => {
    const [model, widget] = [carriedModel(outer, view, signal), loader()];
    widget.initialize({ model });
    signal.addEventListener("abort", widget.render({ model, el }));
  };
}
