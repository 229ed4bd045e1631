import { useState } from "preact/hooks";
import { Icon } from "../../common/Icon";
import type { ToolSchema } from "../../source/protocol";
import { useLabels } from "../labels";
import { Payload } from "../payload/Payload";

export function Schema({ schema }: { schema: ToolSchema }) {
  const labels = useLabels();
  return (
    <>
      <Payload title={labels.description} text={schema.description} as="markdown" brief />
      <Payload title={labels.parameters} text={schema.parameters} as="data" />
    </>
  );
}

/** A tool's name, which opens its schema. */
export function FoldedSchema({ schema }: { schema: ToolSchema }) {
  const [open, setOpen] = useState(false);
  return (
    <div class="inspector-fold">
      <button type="button" class="inspector-link" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? "down" : "right"} />
        <span class="inspector-cut">
          <span class="mono">{schema.name} </span>
          {!open && <span class="muted">{schema.description?.text.slice(0, 160)}</span>}
        </span>
      </button>
      {open && <Schema schema={schema} />}
    </div>
  );
}
