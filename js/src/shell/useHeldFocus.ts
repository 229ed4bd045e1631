import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

function isUsable(element: Element): boolean {
  return (
    element.isConnected &&
    !element.matches(":disabled, [inert], [inert] *") &&
    element.getClientRects().length > 0
  );
}

/**
 * When the control that has the focus goes, the keys would reach the notebook. The focus then goes to what held
 * the control, if that takes it, and otherwise to the rows.
 */
export function useHeldFocus(shell: RefObject<HTMLElement | null>, focusRows: () => void): void {
  useLayoutEffect(() => {
    const root = shell.current;
    if (!root) return;
    // The element that has the focus, and those around it.
    let chain: HTMLElement[] = [];

    const recover = () => {
      const [held] = chain;
      if (!held || isUsable(held)) return;
      const heirs = chain.filter((each) => each.hasAttribute("tabindex") && isUsable(each));
      chain = [];
      if (document.activeElement !== document.body && !held.matches(":focus")) return;
      if (heirs[0] === root) focusRows();
      if (chain.length === 0) heirs[0]?.focus({ preventScroll: true });
    };
    const onIn = (event: FocusEvent) => {
      const path = event.composedPath() as HTMLElement[];
      // A view inside this one holds its own focus, and its moves are not told here. Its host stands for it.
      chain = path.slice(0, path.indexOf(root) + 1).filter((each) => root.contains(each));
    };
    // A control that is being removed is still there during this event.
    const onOut = () =>
      queueMicrotask(() => {
        recover();
        if (!chain[0]?.matches(":focus")) chain = [];
      });
    // Not every browser tells of a focus that is lost so.
    const observer = new MutationObserver(() => chain[0]?.matches(":focus:not(:disabled)") || recover());
    observer.observe(root, { subtree: true, childList: true, attributeFilter: ["disabled", "inert"] });
    root.addEventListener("focusin", onIn);
    root.addEventListener("focusout", onOut);
    return () => observer.disconnect();
  }, [shell]);
}
