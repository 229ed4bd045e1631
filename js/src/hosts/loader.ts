/** Each view's `_esm`. It is tiny, because anywidget gives that only 2 s to load, and sends it with every view. */

import type { RenderProps } from "@anywidget/types";

type Bundle = typeof import("./widget");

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

export default {
  async render({ model, el, host }: RenderProps) {
    const holder = await host.getModel(model.get("_bundle"));
    const bundle = await importOnce(holder.get("digest"), holder.get("source"));
    return bundle.mount(el, model);
  },
};
