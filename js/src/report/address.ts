import type { Catalog } from "./catalog";
import { changedNames } from "./fragment";
import { followLink, linkTo } from "./links";
import type { SnapshotSource } from "./source";

// Browsers refuse a page that rewrites its address many times a second.
const REWRITE_MS = 150;

type How = "pushState" | "replaceState";

/** Where a view keeps its `#state=` fragment. */
export interface Address {
  fragment(): string;
  write(fragment: string, how: How): void;
  /** Told what is in sight after a fragment was followed, which the reader did not choose. */
  settle(fragment: string): void;
  onChange(listener: () => void): void;
}

export function changeHistory(how: How, state: unknown, url: string): void {
  try {
    history[how](state, "", url);
  } catch {
    // A sandbox may forbid it, and the report works without.
  }
}

/** Of a view that has the page to itself. */
export const PAGE_ADDRESS: Address = {
  fragment: () => location.hash,
  write: (fragment, how) => changeHistory(how, null, fragment),
  settle: (fragment) => changeHistory("replaceState", null, fragment),
  onChange: (listener) => addEventListener("hashchange", listener),
};

/** Keeps an address and a view in step, starting from the address. */
export function followAddress(source: SnapshotSource, catalog: Catalog, address: Address): Promise<void> {
  let written = source.shown;
  /** What the newest entry changed, if more changes of the same may go into it. */
  let streak: string | null = null;
  let byKeyboard = false;
  let restoring = 0;
  let rewrite: ReturnType<typeof setTimeout> | undefined;

  const link = () => linkTo(written.chosen, written.windows.layout);

  function write(how: How): void {
    clearTimeout(rewrite);
    rewrite = undefined;
    address.write(link(), how);
  }

  async function read(): Promise<void> {
    clearTimeout(rewrite);
    rewrite = undefined;
    restoring++;
    try {
      await source.restore(...followLink(catalog, address.fragment()));
    } catch (error) {
      source.showError((error as Error).message);
    } finally {
      restoring--;
      written = source.shown;
      streak = null;
      // Whatever address opened it, the one that is copied now must name what is in sight.
      if (restoring === 0) address.settle(link());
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
  address.onChange(read);
  return read();
}
