import { MODES } from "../common/modes";
import type { Mode } from "../source/protocol";
import { useShellLabels } from "./labels";

export function ModeSwitch({ mode, onPick }: { mode: Mode; onPick(mode: Mode): void }) {
  const labels = useShellLabels();
  return (
    <div class="toolbar-group toolbar-modes">
      {MODES.map((each) => (
        <button
          key={each}
          type="button"
          class="button"
          aria-pressed={each === mode}
          onClick={() => onPick(each)}
        >
          {labels.modes[each]}
        </button>
      ))}
    </div>
  );
}
