import { formatCount } from "../../common/format";
import { Icon } from "../../common/Icon";
import type { ToolSchema } from "../../source/protocol";
import { useLabels } from "../labels";
import { Paged } from "../parts/Paged";
import { FoldedSchema } from "../parts/Schema";
import { CopyButton } from "../payload/CopyButton";
import { useWholeText } from "../payload/useWholeText";
import { ClampedText } from "./ClampedText";
import type { Entry } from "./entries";
import { useInputLabels } from "./labels";
import { useOpened } from "./opened";
import { PartLabel } from "./PartLabel";

interface SystemProps {
  entry: Extract<Entry, { type: "system" }>;
  hasSources: boolean;
  onReveal(): void;
}

export function SystemEntry({ entry, hasSources, onReveal }: SystemProps) {
  const labels = useInputLabels();
  const { systemPrompt } = useLabels();
  const { text, slot } = entry.section;
  const { read } = useWholeText(text);
  return (
    <article class="input-entry" data-part="system">
      <div class="input-entry-title">
        <PartLabel entry={entry} />
        {hasSources ? (
          <span class="inspector-note input-slot">{slot}</span>
        ) : (
          <span class="inspector-absent">{labels.noSource}</span>
        )}
        <CopyButton what={systemPrompt} read={read} />
      </div>
      <ClampedText text={text} face="prose" onReveal={onReveal} />
    </article>
  );
}

export function ToolsEntry({ tools, changed }: { tools: ToolSchema[] | null; changed: boolean }) {
  const labels = useInputLabels();
  const { unavailable } = useLabels();
  const [open, toggle] = useOpened("tools");
  const title = <span class="inspector-cut input-tools-title">{labels.part.tools} </span>;
  return (
    <div class="input-tools">
      {tools?.length ? (
        <button type="button" class="inspector-link" aria-expanded={open} onClick={toggle}>
          <Icon name={open ? "down" : "right"} />
          {title}
          {changed && <span class="input-new">{labels.changed}</span>}
          <span class="input-number">{formatCount(tools.length)}</span>
        </button>
      ) : (
        <p class="input-entry-title">
          {title}
          <span class="inspector-absent">{tools ? labels.none : unavailable}</span>
        </p>
      )}
      {open && tools && <Paged items={tools}>{(schema) => <FoldedSchema schema={schema} />}</Paged>}
    </div>
  );
}
