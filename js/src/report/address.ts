import type { Catalog } from "./catalog";
import { changedNames } from "./fragment";
import { followLink, linkTo } from "./links";
import type { SnapshotSource } from "./source";

// Browsers refuse a page that rewrites its address many times a second.
const REWRITE_MS = 150;

/** Keeps the page's address and the report in step, starting from the address. */
export function followAddress(source: SnapshotSource, catalog: Catalog): void {
  let written = source.shown;
  /** What the newest entry changed, if more changes of the same may go into it. */
  let streak: string | null = null;
  let byKeyboard = false;
  let restoring = 0;
  let rewrite: ReturnType<typeof setTimeout> | undefined;

  function write(how: "pushState" | "replaceState"): void {
    clearTimeout(rewrite);
    rewrite = undefined;
    try {
      history[how](null, "", linkTo(written.chosen, written.windows.layout));
    } catch {
      // A sandbox may forbid it, and the report works without.
    }
  }

  async function read(): Promise<void> {
    clearTimeout(rewrite);
    rewrite = undefined;
    restoring++;
    try {
      await source.restore(...followLink(catalog, location.hash));
    } catch (error) {
      source.showError((error as Error).message);
    } finally {
      restoring--;
      written = source.shown;
      streak = null;
      // Whatever address opened it, the one that is copied now must name what is in sight.
      if (restoring === 0) write("replaceState");
    }
  }

  source.subscribe(() => {
    if (restoring > 0 || source.shown === written) return;
    const change = changedNames(written.chosen, source.shown.chosen).join();
    if (!change) return;
    const continues = change === streak && (byKeyboard || change === "query");
    if (!continues && rewrite !== undefined) write("replaceState");
    written = source.shown;
    streak = byKeyboard || change === "query" ? change : null;
    if (continues) rewrite ??= setTimeout(write, REWRITE_MS, "replaceState");
    else write("pushState");
  });
  for (const type of ["keydown", "pointerdown"]) {
    addEventListener(type, () => (byKeyboard = type === "keydown"), true);
  }
  addEventListener("hashchange", read);
  void read();
}
