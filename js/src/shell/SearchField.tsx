import type { ComponentChildren, Ref } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import { useShellLabels } from "./labels";

interface Props {
  label: string;
  query: string;
  regex: boolean;
  isBad: boolean;
  /** How long the typing must rest before it is sent. */
  pauseMs: number;
  input: Ref<HTMLInputElement>;
  /** Between the text and the switch for regular expressions. */
  children: ComponentChildren;
  onChange(change: { query: string; regex: boolean }): void;
  /** With -1 for Shift. What was typed has just been sent. */
  onEnter?(by: number): void;
  onLeave(): void;
}

/** The search box of a view, and of the session browser. */
export function SearchField({ label, query, regex, isBad, pauseMs, input, children, ...on }: Props) {
  const labels = useShellLabels();
  // What is typed and not yet sent.
  const [draft, setDraft] = useState<string | null>(null);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  const text = draft ?? query;

  function send(typed: string | null, asRegex = regex): void {
    clearTimeout(timer.current);
    setDraft(null);
    if (typed !== null) on.onChange({ query: typed, regex: asRegex });
  }

  function type(typed: string, isComposing: boolean): void {
    clearTimeout(timer.current);
    setDraft(typed);
    if (!isComposing) timer.current = setTimeout(() => send(typed), pauseMs);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    // Keys that come in a burst may not have been rendered yet.
    const typed = (event.currentTarget as HTMLInputElement).value;
    if (event.key === "Enter") {
      send(on.onEnter && typed === query ? null : typed);
      if (typed) on.onEnter?.(event.shiftKey ? -1 : 1);
    } else if (event.key === "Escape" && typed) send("");
    else if (event.key === "Escape" || event.key === "ArrowDown") on.onLeave();
    else return;
    event.preventDefault();
  }

  return (
    <div class="toolbar-search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        spellcheck={false}
        aria-label={label}
        placeholder={label}
        aria-invalid={isBad}
        value={text}
        onInput={(event) => type(event.currentTarget.value, event.isComposing)}
        onCompositionEnd={(event) => type(event.currentTarget.value, false)}
        onBlur={() => send(draft)}
        onKeyDown={onKeyDown}
      />
      {children}
      <button
        type="button"
        title={labels.regex}
        aria-label={labels.regex}
        aria-pressed={regex}
        onClick={() => send(text, !regex)}
      >
        <Icon name="regex" />
      </button>
    </div>
  );
}
