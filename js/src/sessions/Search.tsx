import type { Ref } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import { useShellLabels } from "../shell/labels";
import { useLabels } from "./labels";
import type { Frame } from "./protocol";
import type { Act } from "./source";

// Longer than a view's, since each search reads every log.
const TYPING_PAUSE_MS = 450;

interface Props {
  frame: Frame;
  act: Act;
  input: Ref<HTMLInputElement>;
  onLeave(): void;
}

export function Search({ frame: { controls, search }, act, input, onLeave }: Props) {
  const shell = useShellLabels();
  const labels = useLabels();
  // What is typed, until the kernel has taken it.
  const [draft, setDraft] = useState<{ query: string; regex: boolean; isBad?: boolean } | null>(null);
  const { query, regex } = draft ?? controls;
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  useEffect(() => setDraft((held) => (held?.isBad ? null : held)), [controls.query]);

  function send(change: { query: string; regex: boolean }, pause: number | null): void {
    clearTimeout(timer.current);
    setDraft(change);
    if (pause === null) return;
    timer.current = setTimeout(async () => {
      const isBad = (await act("update", { change })) === "bad_pattern";
      setDraft((held) => (held !== change ? held : isBad ? { ...change, isBad } : null));
    }, pause);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === "Enter") send({ query, regex }, 0);
    else if (event.key === "Escape" && query) send({ query: "", regex }, 0);
    else if (event.key === "Escape" || event.key === "ArrowDown") onLeave();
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
        aria-label={labels.search}
        placeholder={labels.search}
        aria-invalid={draft?.isBad === true}
        value={query}
        onInput={({ currentTarget, isComposing }) =>
          send({ query: currentTarget.value, regex }, isComposing ? null : TYPING_PAUSE_MS)
        }
        onCompositionEnd={({ currentTarget }) => send({ query: currentTarget.value, regex }, TYPING_PAUSE_MS)}
        onKeyDown={onKeyDown}
      />
      {draft?.isBad && (
        <span class="toolbar-hits" role="status">
          {shell.badPattern}
        </span>
      )}
      {search?.state === "running" && (
        <button type="button" class="link" aria-label={shell.cancelSearch} onClick={() => act("stop", null)}>
          {shell.cancel}
        </button>
      )}
      <button
        type="button"
        title={shell.regex}
        aria-label={shell.regex}
        aria-pressed={regex}
        onClick={() => send({ query, regex: !regex }, 0)}
      >
        <Icon name="regex" />
      </button>
    </div>
  );
}
