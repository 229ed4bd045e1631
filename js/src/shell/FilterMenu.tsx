import type { ComponentChildren } from "preact";
import { Icon } from "../common/Icon";
import { KindTag } from "../common/KindTag";
import type { Change, Frame } from "../source/protocol";
import { useShellLabels } from "./labels";
import { Popover } from "./Popover";

export function FilterMenu({ frame, onChange }: { frame: Frame; onChange(change: Change): void }) {
  const labels = useShellLabels();
  const { kinds, actions } = frame.controls;
  const isSet = kinds !== null || actions !== null;
  const button = (
    <>
      <Icon name="filter" />
      <span class="toolbar-label">{labels.filter}</span>
      {isSet && <span class="mono">{(kinds?.length ?? 0) + (actions?.length ?? 0)}</span>}
    </>
  );
  return (
    <Popover
      class="toolbar-filter"
      title={labels.filter}
      name={labels.filter}
      button={button}
      isMarked={isSet}
    >
      <Checkboxes
        name={labels.kinds}
        present={frame.kinds}
        chosen={kinds}
        label={(kind) => <KindTag kind={kind} />}
        onChange={(kinds) => onChange({ kinds })}
      />
      {(frame.actions.length > 0 || actions) && (
        <Checkboxes
          name={labels.actions}
          note={labels.actionsNote}
          present={frame.actions}
          chosen={actions}
          label={(action) => labels.action[action]}
          onChange={(actions) => onChange({ actions })}
        />
      )}
    </Popover>
  );
}

interface Props<T> {
  name: string;
  note?: string;
  present: T[];
  /** Null for all. */
  chosen: T[] | null;
  label(value: T): ComponentChildren;
  onChange(chosen: T[] | null): void;
}

function Checkboxes<T extends string>({ name, note, present, chosen, label, onChange }: Props<T>) {
  const labels = useShellLabels();
  const checked = chosen ?? present;

  function toggle(value: T): void {
    const next = checked.includes(value) ? checked.filter((each) => each !== value) : [...checked, value];
    onChange(present.every((each) => next.includes(each)) ? null : next);
  }

  return (
    <fieldset aria-label={name}>
      <div class="toolbar-filter-heading">
        <b title={note}>{name}</b>
        <button type="button" class="link" onClick={() => onChange(null)}>
          {labels.all}
        </button>
        <button type="button" class="link" onClick={() => onChange([])}>
          {labels.none}
        </button>
      </div>
      {[...new Set([...present, ...checked])].map((value) => (
        <label key={value}>
          <input type="checkbox" checked={checked.includes(value)} onChange={() => toggle(value)} />
          {label(value)}
        </label>
      ))}
    </fieldset>
  );
}
