import { Icon } from "../common/Icon";
import { MODES } from "../common/modes";
import type { Mode } from "../source/protocol";
import { useShellLabels } from "./labels";

export function ModeSwitch({ mode, onPick }: { mode: Mode; onPick(mode: Mode): void }) {
  const labels = useShellLabels();
  return (
    <fieldset class="toolbar-modes" aria-label={labels.mode}>
      {MODES.map((each) => (
        <button
          key={each}
          type="button"
          class="toolbar-mode"
          title={labels.modes[each]}
          aria-pressed={each === mode}
          onClick={() => onPick(each)}
        >
          <Icon name={each} />
          <span>{labels.modes[each]}</span>
        </button>
      ))}
    </fieldset>
  );
}
