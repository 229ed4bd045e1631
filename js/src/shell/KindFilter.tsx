import { Icon } from "../common/Icon";
import { KindTag } from "../common/KindTag";
import type { Kind } from "../source/protocol";
import { useShellLabels } from "./labels";
import { Popover } from "./Popover";

interface Props {
  present: Kind[];
  chosen: Kind[] | null;
  onChange(kinds: Kind[] | null): void;
}

export function KindFilter({ present, chosen, onChange }: Props) {
  const labels = useShellLabels();
  const checked = chosen ?? present;

  function toggle(kind: Kind): void {
    const kinds = checked.includes(kind) ? checked.filter((each) => each !== kind) : [...checked, kind];
    onChange(present.every((each) => kinds.includes(each)) ? null : kinds);
  }

  const button = (
    <>
      <Icon name="filter" />
      <span class="toolbar-label">{labels.kinds}</span>
      {chosen && <span class="mono">{chosen.length}</span>}
    </>
  );
  return (
    <Popover class="toolbar-kinds" name={labels.kinds} button={button} isMarked={chosen !== null}>
      <div class="toolbar-kinds-ends">
        <button type="button" class="link" onClick={() => onChange(null)}>
          {labels.all}
        </button>
        <button type="button" class="link" onClick={() => onChange([])}>
          {labels.none}
        </button>
      </div>
      {[...new Set([...present, ...checked])].map((kind) => (
        <label key={kind}>
          <input type="checkbox" checked={checked.includes(kind)} onChange={() => toggle(kind)} />
          <KindTag kind={kind} />
        </label>
      ))}
    </Popover>
  );
}
