import type { ComponentChildren } from "preact";

interface Props {
  class?: string;
  onClick(): void;
  children: ComponentChildren;
}

/**
 * A button that may be gone once it is used. It hands the focus to the panel first:
 * otherwise the focus would fall to the page, and the next key would reach the notebook.
 */
export function Action({ class: className = "link", onClick, children }: Props) {
  return (
    <button
      type="button"
      class={className}
      onClick={(event) => {
        event.currentTarget.closest<HTMLElement>(".inspector-panel")?.focus({ preventScroll: true });
        onClick();
      }}
    >
      {children}
    </button>
  );
}
