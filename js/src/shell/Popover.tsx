import type { ComponentChild, ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";

interface Props {
  name: string;
  button: ComponentChildren;
  class: string;
  title?: string;
  isMarked?: boolean;
  /** A function gets the way to close the panel. */
  children: VNode | ComponentChild[] | ((close: () => void) => ComponentChildren);
}

/** A button and its floating panel, which closes on Escape or when the focus leaves. */
export function Popover({ name, button, title, isMarked, children, ...rest }: Props) {
  const [isOpen, setOpen] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);

  function close(): void {
    setOpen(false);
    opener.current?.focus();
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it listens for its children
    <div
      {...rest}
      onFocusOut={(event) =>
        event.currentTarget.contains(event.relatedTarget as Node | null) || setOpen(false)
      }
      onKeyDown={(event) => {
        if (event.key !== "Escape" || !isOpen) return;
        event.preventDefault();
        close();
      }}
    >
      <button
        ref={opener}
        type="button"
        class="button"
        title={title}
        aria-haspopup="dialog"
        aria-expanded={isOpen}
        data-marked={isMarked || undefined}
        onClick={() => {
          setOpen(!isOpen);
          opener.current?.focus();
        }}
      >
        {button}
      </button>
      {isOpen && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll
        <div class="floating" role="dialog" tabIndex={0} aria-label={name}>
          {typeof children === "function" ? children(close) : children}
        </div>
      )}
    </div>
  );
}
