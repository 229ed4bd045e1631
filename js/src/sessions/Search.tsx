import type { Ref } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useShellLabels } from "../shell/labels";
import { SearchField } from "../shell/SearchField";
import { useLabels } from "./labels";
import type { Controls, Frame } from "./protocol";
import type { Act } from "./source";

// Longer than a view's, since each search reads every log.
const TYPING_PAUSE_MS = 450;

type Asked = Pick<Controls, "query" | "regex">;

interface Props {
  frame: Frame;
  act: Act;
  input: Ref<HTMLInputElement>;
  onLeave(): void;
}

export function Search({ frame: { controls, search }, act, ...field }: Props) {
  const shell = useShellLabels();
  // What was sent, until the kernel has taken it.
  const [sent, setSent] = useState<(Asked & { isBad?: boolean }) | null>(null);
  const { query, regex } = sent ?? controls;
  useEffect(() => setSent((held) => (held?.isBad ? null : held)), [controls.query]);

  async function send(change: Asked): Promise<void> {
    setSent(change);
    const isBad = (await act("update", { change })) === "bad_pattern";
    setSent((held) => (held !== change ? held : isBad ? { ...change, isBad } : null));
  }

  return (
    <SearchField
      {...{ query, regex, ...field }}
      label={useLabels().search}
      isBad={sent?.isBad === true}
      pauseMs={TYPING_PAUSE_MS}
      onChange={send}
    >
      {sent?.isBad && (
        <span class="toolbar-hits" role="status">
          {shell.badPattern}
        </span>
      )}
      {search?.state === "running" && (
        <button type="button" class="link" aria-label={shell.cancelSearch} onClick={() => act("stop", null)}>
          {shell.cancel}
        </button>
      )}
    </SearchField>
  );
}
