import { useLayoutEffect, useRef } from "preact/hooks";
import { formatCount } from "../../common/format";
import { useCommonLabels } from "../../common/labels";
import type { InputBlock, InputBody, InputPart } from "../../source/protocol";
import { useEntity } from "../entity";
import { useLabels } from "../labels";
import { Action } from "../parts/Action";
import { Picture } from "../parts/Attachments";
import { CallError } from "../parts/Notices";
import { Paged } from "../parts/Paged";
import { Payload } from "../payload/Payload";
import { useLatestAnswer } from "../useLatestAnswer";
import { ClampedText } from "./ClampedText";
import { estimatedHeight } from "./clamp";
import type { Entry } from "./entries";
import { useInputLabels } from "./labels";
import { useOpened } from "./opened";
import { PartLabel } from "./PartLabel";

interface Props {
  entry: Extract<Entry, { type: "message" }>;
  /** Undefined until it has arrived. */
  body: InputBody | undefined;
  onReveal(): void;
}

export function MessageEntry({ entry, body, onReveal }: Props) {
  const labels = useInputLabels();
  const { empty } = useLabels();
  const { onOpen } = useEntity();
  const { index, part } = entry;
  const { key } = part;
  const [showsJson, toggleJson] = useOpened(`json ${index}`);
  // False for an entry that was scrolled away and came back open.
  const wasClicked = useRef(false);

  function onJson() {
    wasClicked.current = true;
    toggleJson();
    if (showsJson) onReveal();
  }

  return (
    <article
      class="input-entry"
      data-part={part.part}
      aria-busy={!body}
      style={body ? undefined : { height: `${estimatedHeight(part.chars)}px` }}
    >
      <div class="input-entry-title">
        <PartLabel entry={entry} />
        {part.is_new && <span class="input-new">{labels.isNew}</span>}
        {key !== null && (
          <Action class="button" onClick={() => onOpen(key)}>
            {labels.record}
          </Action>
        )}
        <button type="button" class="button" aria-pressed={showsJson} onClick={onJson}>
          JSON
        </button>
        <span class="input-number">{formatCount(index + 1)}</span>
      </div>
      {!body ? (
        <p class="muted">{part.preview}</p>
      ) : showsJson ? (
        <MessageJson path={body.raw_path} onShown={() => wasClicked.current && onReveal()} />
      ) : body.blocks.length === 0 ? (
        <p class="inspector-absent">{empty}</p>
      ) : (
        <Paged items={body.blocks}>
          {(block) => <Block block={block} part={part} onReveal={onReveal} />}
        </Paged>
      )}
    </article>
  );
}

function Block({ block, part, onReveal }: { block: InputBlock; part: InputPart; onReveal(): void }) {
  const labels = useLabels();
  const { type, name, text, image } = block;
  if (image) return <Picture image={image} />;
  // The entry's title already names a lone call.
  const call = name === part.name ? null : name;
  const caption = type === "reasoning" ? labels.reasoning : type === "other" ? labels.other : call;
  const face = type === "reasoning" ? type : type === "text" && part.role !== "tool" ? "prose" : "code";
  return (
    <div class="input-block" data-type={type}>
      {caption && <p class="inspector-note">{caption}</p>}
      {text && <ClampedText text={text} face={face} onReveal={onReveal} />}
    </div>
  );
}

function MessageJson({ path, onShown }: { path: string; onShown(): void }) {
  const labels = useInputLabels();
  const common = useCommonLabels();
  const { source, key, fetched } = useEntity();
  const whole = fetched.texts.get(path);

  async function keep() {
    const text = await source.call("text", { key, path });
    fetched.texts.set(path, { text, chars: text.length });
  }

  const { error, retry } = useLatestAnswer(whole ? null : { subject: path, version: 0, ask: keep });
  useLayoutEffect(() => {
    if (whole) onShown();
  }, [whole]);
  if (error !== null) return <CallError message={error} onRetry={retry} />;
  if (!whole) return <p class="muted">{common.loading}</p>;
  return <Payload title={labels.messageJson} text={{ ...whole, clipped: false, path }} as="data" />;
}
