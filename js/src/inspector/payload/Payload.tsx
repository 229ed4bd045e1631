import { type ComponentChildren, h } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { formatCount } from "../../common/format";
import { useCommonLabels } from "../../common/labels";
import { useHitPattern } from "../../common/Marked";
import type { Text } from "../../source/protocol";
import { useEntity } from "../entity";
import { useLabels } from "../labels";
import { Action } from "../parts/Action";
import { NotRecorded } from "../parts/Facts";
import { CallError } from "../parts/Notices";
import { Region, Section } from "../parts/Section";
import { CopyButton } from "./CopyButton";
import { DiffView } from "./DiffView";
import { withoutFileHeader } from "./diff";
import { hasHit } from "./hits";
import { JsonTree } from "./JsonTree";
import { jsonRoot } from "./json";
import { MarkdownView } from "./MarkdownView";
import { PlainText } from "./PlainText";
import { useWholeText } from "./useWholeText";

const VIEWS = { data: TreeOrText, plain: PlainText, markdown: MarkdownView, diff: TextDiff };

interface Props {
  title: string;
  text: Text;
  isPath?: boolean;
  note?: string | null;
  as: keyof typeof VIEWS | ((text: string) => ComponentChildren);
  /** Scroll within a bounded height, to leave room for the rest of a summary. */
  brief?: boolean | "tall";
}

/** A titled text that can be copied, and fetched in full where it is clipped. */
export function Payload({ text, ...props }: Omit<Props, "text"> & { text: Text | null }) {
  return text ? (
    <Recorded key={text.path} text={text} {...props} />
  ) : (
    <Section title={props.title}>
      <NotRecorded />
    </Section>
  );
}

function Recorded({ title, isPath, note, text, as, brief }: Props) {
  const labels = useLabels();
  const common = useCommonLabels();
  const { shown, partial, pending, error, retry, read, showAll } = useWholeText(text);
  const pattern = useHitPattern(useEntity().query);
  // A hit may lie past the start that came with the entity.
  useEffect(() => {
    if (pattern && partial && !hasHit(text.text, pattern)) showAll();
  }, [pattern, partial]);
  const drawn = typeof as === "string" ? h(VIEWS[as], { text: shown }) : as(shown);
  const content = shown === "" ? <span class="inspector-absent">{labels.empty}</span> : drawn;
  return (
    <Section title={title} isPath={isPath} note={note} actions={<CopyButton what={title} read={read} />}>
      {brief ? (
        <Region name={title} isTall={brief === "tall"}>
          {content}
        </Region>
      ) : (
        content
      )}
      {(partial || error !== null) && (
        <div class="inspector-rest">
          {error !== null ? (
            <CallError message={error} onRetry={retry} />
          ) : pending ? (
            <span class="muted">{common.loading}</span>
          ) : (
            <Action onClick={showAll}>{labels.showAll(formatCount(text.chars))}</Action>
          )}
        </div>
      )}
    </Section>
  );
}

/** A tree where the text is whole, valid JSON, and otherwise the text. */
function TreeOrText({ text }: { text: string }) {
  const root = useMemo(() => jsonRoot(text), [text]);
  return root ? <JsonTree source={text} root={root} /> : <PlainText text={text} />;
}

function TextDiff({ text }: { text: string }) {
  return <DiffView hunks={withoutFileHeader(text)} path="" />;
}
