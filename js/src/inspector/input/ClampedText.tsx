import { useLayoutEffect, useMemo } from "preact/hooks";
import { formatCount } from "../../common/format";
import { useCommonLabels } from "../../common/labels";
import { useHitPattern } from "../../common/Marked";
import type { Text } from "../../source/protocol";
import { useEntity } from "../entity";
import { useLabels } from "../labels";
import { CallError } from "../parts/Notices";
import { hasHit } from "../payload/hits";
import { PlainText } from "../payload/PlainText";
import { useWholeText } from "../payload/useWholeText";
import { clamped } from "./clamp";
import { useInputLabels } from "./labels";
import { useOpened } from "./opened";

interface Props {
  text: Text;
  face: "prose" | "reasoning" | "code";
  /** Brings the entry back into sight, once the part that was being read is closed. */
  onReveal(): void;
}

/** Text as it was sent, not rendered. A long one shows its start until it is opened. */
export function ClampedText({ text, face, onReveal }: Props) {
  const labels = useLabels();
  const inputLabels = useInputLabels();
  const common = useCommonLabels();
  const [open, toggle] = useOpened(text.path);
  const { shown, pending, error, retry, showAll } = useWholeText(text);
  const start = useMemo(() => clamped(text.text), [text.text]);
  const pattern = useHitPattern(useEntity().query);
  const hidesHit = useMemo(() => {
    const rest = start && hasHit(start, pattern) ? text.text.slice(start.length) : text.text;
    // The part that has not arrived may hold one too.
    return pattern !== null && (text.clipped || hasHit(rest, pattern));
  }, [pattern, text.text]);
  useLayoutEffect(() => {
    if (open) showAll();
  }, [open]);
  if (shown === "") return <p class="inspector-absent">{labels.empty}</p>;

  function onClick() {
    toggle();
    if (open) onReveal();
  }

  return (
    <div class="input-text" data-face={face}>
      <PlainText text={start === null || open ? shown : `${start} …`} />
      {open && error !== null && <CallError message={error} onRetry={retry} />}
      {start !== null && (
        <div class={open ? "input-more inspector-rest" : "input-more"}>
          <button
            type="button"
            class="link"
            aria-expanded={open}
            data-has-hit={(hidesHit && !open) || undefined}
            onClick={onClick}
          >
            {open ? inputLabels.showLess : labels.showAll(formatCount(text.chars))}
          </button>
          {open && pending && error === null && <span class="muted"> {common.loading}</span>}
        </div>
      )}
    </div>
  );
}
