import { useRef } from "preact/hooks";
import { useLedgerLabels } from "./labels";
import { useKeptFocus } from "./useKeptFocus";

interface Props {
  run: string;
  rowIndex: number;
  isCursor: boolean;
  agentName: string | null;
}

export function RunHeading({ run, rowIndex, isCursor, agentName }: Props) {
  const labels = useLedgerLabels();
  const element = useRef<HTMLDivElement>(null);
  useKeptFocus(element, isCursor);
  return (
    <div
      ref={element}
      class="ledger-run"
      role="row"
      tabIndex={-1}
      aria-rowindex={rowIndex}
      data-cursor={isCursor || undefined}
    >
      <div role="rowheader" title={run}>
        {labels.run} <span class="mono">{run}</span>
        {agentName && <span class="muted"> · {agentName}</span>}
      </div>
    </div>
  );
}
