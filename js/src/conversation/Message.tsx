import { useLayoutEffect } from "preact/hooks";
import { formatCount } from "../common/format";
import { Icon } from "../common/Icon";
import { useCommonLabels } from "../common/labels";
import { Marked } from "../common/Marked";
import { useFirstHit } from "../common/Preview";
import { withoutMarkdown } from "../common/prose";
import { StatusMark } from "../common/StatusMark";
import { useLabels } from "../inspector/labels";
import { LONGEST_RENDERED, Markdown } from "../inspector/payload/MarkdownView";
import { sliceText } from "../inspector/payload/slices";
import { useLatestAnswer } from "../inspector/useLatestAnswer";
import { useLedgerLabels } from "../ledger/labels";
import type { Passage, Row, Text } from "../source/protocol";
import { useChoice } from "./Line";
import { useConversationLabels } from "./labels";
import { useReader } from "./reader";
import { partsOf } from "./thinking";

/** A text of more than the first shows only as many characters as the second, until asked. */
const [LONG_CHARS, START_CHARS] = [8000, 2500];

export function Prompt({ passage }: { passage: Passage }) {
  const { steppedIn } = useConversationLabels();
  const { kind } = useCommonLabels();
  const { row, interventions } = passage;
  const isSteer = interventions.length > 0;
  return (
    <div class={isSteer ? "passage-person" : "passage-prompt"} {...useChoice(row.key)}>
      <b class={isSteer ? "passage-speaker" : "passage-unseen"}>{isSteer ? steppedIn.steer : kind.user}</b>
      <Said passage={passage} />
    </div>
  );
}

export function Reply({ passage: whole }: { passage: Passage }) {
  const { kind } = useCommonLabels();
  const passage = { ...whole, ...partsOf(whole) };
  const { row, text, reasoning } = passage;
  const choice = useChoice(row.key);
  const onlyReasons = !text && !!reasoning && row.status === "ok" && !row.images && !choice["aria-current"];
  return (
    <>
      {reasoning && <Reasoning row={row} text={reasoning} />}
      {!onlyReasons && (
        <div class="passage-reply" {...choice}>
          <b class="passage-unseen">{kind.assistant}</b>
          <Said passage={passage} />
        </div>
      )}
    </>
  );
}

function useHasHit(): (text: Text | null) => boolean {
  const firstHit = useFirstHit(useReader().query);
  return (text) => !!text && firstHit(text.text) >= 0;
}

function Said({ passage: { row, text, reasoning } }: { passage: Passage }) {
  const labels = useLedgerLabels();
  const { query } = useReader();
  const hasHit = useHasHit();
  const hit = row.hit !== null && !hasHit(text) && !hasHit(reasoning) && row.hit;
  const isPlain = row.status === "ok" && !row.images && !row.truncated && row.attempts === 1;
  return (
    <>
      {text && <Prose row={row} name="text" text={text} />}
      {(row.preview_of === "failure" || (!text && !row.images)) && (
        <p class={row.status === "error" ? "passage-failure" : "muted"}>
          <Marked text={(row.preview_of === "failure" && row.preview) || labels.noText} query={query} />
        </p>
      )}
      {hit && (
        <p class="muted">
          <Marked text={hit} query={query} />
        </p>
      )}
      {!isPlain && (
        <div class="passage-marks">
          {row.images > 0 && <span class="status">{labels.images(row.images)}</span>}
          {row.attempts > 1 && <span class="status">{labels.attempts(row.attempts)}</span>}
          {row.truncated && <span class="status">{labels.truncated}</span>}
          <StatusMark status={row.status} />
        </div>
      )}
    </>
  );
}

function Reasoning({ row, text }: { row: Row; text: Text }) {
  const reader = useReader();
  const hasHit = useHasHit();
  const name = `reasoning:${row.key}`;
  const isOpen = reader.isOpen(name) ?? hasHit(text);
  return (
    <div class="passage-reasoning">
      <button
        type="button"
        class="passage-fold"
        tabIndex={-1}
        data-stop
        aria-expanded={isOpen}
        onClick={() => reader.open(name, !isOpen)}
      >
        <Icon name="right" />
        <span class="passage-summary">{useLedgerLabels().reasoning}</span>
        {!isOpen && <span class="passage-gist">{withoutMarkdown(text.text.slice(0, 200))}</span>}
      </button>
      {isOpen && (
        <div class="passage-inside">
          <Prose row={row} name="reasoning" text={text} />
        </div>
      )}
    </div>
  );
}

function Prose({ row: { key }, name, text }: { row: Row; name: string; text: Text }) {
  const reader = useReader();
  const labels = useLabels();
  const { loading } = useCommonLabels();
  const { query } = reader;
  const fold = `whole-${name}:${key}`;
  const isWhole = text.chars <= LONG_CHARS || (reader.isOpen(fold) ?? (!!query && key === reader.selected));
  const { answer, error, retry } = useLatestAnswer(
    isWhole && text.clipped ? { subject: key, version: text.chars, ask: () => reader.read(key, text) } : null,
  );
  const start = () => text.text.slice(0, sliceText(text.text, START_CHARS)[0]?.end);
  const shown = isWhole ? (text.clipped && answer?.value) || text.text : start();
  const hasRest = !!answer;
  useLayoutEffect(() => {
    if (hasRest && query && key === reader.selected) reader.showHit(key);
  }, [hasRest]);
  return (
    <>
      {shown.length <= LONGEST_RENDERED ? (
        <Markdown text={shown} query={query} />
      ) : (
        <Plain text={shown} query={query} />
      )}
      {(!isWhole || (text.clipped && !answer)) && (
        <button
          type="button"
          class="link passage-rest"
          tabIndex={-1}
          data-stop
          onClick={() => (error ? retry() : reader.open(fold, true))}
        >
          {error ? `${error} ${labels.retry}` : isWhole ? loading : labels.showAll(formatCount(text.chars))}
        </button>
      )}
    </>
  );
}

/** The browser lays out only the slices that come into sight. */
function Plain({ text, query }: { text: string; query: string }) {
  return sliceText(text).map(({ start, end }) => (
    <div key={start} class="passage-slice">
      <Marked text={text.slice(start, end)} query={query} />
    </div>
  ));
}
