import { useBranchLabels } from "../common/branchLabels";
import { agentName } from "../common/format";
import { useCommonLabels } from "../common/labels";
import { withoutMarkdown } from "../common/prose";
import type { BranchInfo, Frame } from "../source/protocol";

const PREVIEW_CHARS = 48;

export function BranchPicker({ frame, onPick }: { frame: Frame; onPick(branch: string): void }) {
  const labels = useBranchLabels();
  const common = useCommonLabels();
  const { agents, branches, controls } = frame;

  function describe({ agent, number, turn, preview }: BranchInfo): string {
    const owner =
      controls.agent === "all" && agents.find(({ id, parent }) => id === agent && parent !== null);
    const letters = [...withoutMarkdown(preview)];
    return [
      labels.name(number),
      owner && agentName(owner, common.mainAgent),
      turn !== null && common.turn(turn),
      letters.length > PREVIEW_CHARS ? `${letters.slice(0, PREVIEW_CHARS).join("")}…` : preview,
    ]
      .filter(Boolean)
      .join(" · ");
  }

  return (
    <select
      class="toolbar-select"
      aria-label={labels.branch}
      value={controls.branch}
      data-marked={controls.branch !== "live" || undefined}
      onChange={(event) => onPick(event.currentTarget.value)}
    >
      <option value="live">{labels.name(null)}</option>
      {branches.map((branch) => (
        <option key={branch.id} value={branch.id}>
          {describe(branch)}
        </option>
      ))}
      <option value="all">{labels.all}</option>
    </select>
  );
}
