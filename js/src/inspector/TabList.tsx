import { useRef } from "preact/hooks";
import { useLabels } from "./labels";
import type { TabName } from "./tabs/table";

interface Props {
  names: TabName[];
  current: TabName;
  onChoose(name: TabName): void;
}

export function TabList({ names, current, onChoose }: Props) {
  const labels = useLabels();
  const list = useRef<HTMLDivElement>(null);

  function onKeyDown(event: KeyboardEvent) {
    const at = names.indexOf(current);
    const target = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    const index = (target + names.length) % names.length;
    onChoose(names[index] ?? current);
    list.current?.querySelectorAll("button")[index]?.focus();
  }

  return (
    <div ref={list} class="inspector-tabs" role="tablist" onKeyDown={onKeyDown}>
      {names.map((name) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={name === current}
          aria-controls="inspector-panel"
          tabIndex={name === current ? 0 : -1}
          onClick={() => onChoose(name)}
        >
          {labels.tab[name]}
        </button>
      ))}
    </div>
  );
}
