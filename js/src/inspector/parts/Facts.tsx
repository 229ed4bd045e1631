import type { ComponentChildren, VNode } from "preact";
import { useCommonLabels } from "../../common/labels";

interface FactProps {
  name: string;
  value: string | number | VNode | null;
  /** A smaller remark on a recorded value. */
  note?: string | null;
}

/** Names and values, one pair to a line. */
export function Facts({ children }: { children: ComponentChildren }) {
  return <dl class="inspector-facts">{children}</dl>;
}

/** The few facts that open a summary, side by side. */
export function Figures({ children }: { children: ComponentChildren }) {
  return <dl class="inspector-figures">{children}</dl>;
}

export function Fact({ name, value, note }: FactProps) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        {value ?? <NotRecorded />}
        {value !== null && note && <small> {note}</small>}
      </dd>
    </div>
  );
}

export function NotRecorded() {
  return <span class="inspector-absent">{useCommonLabels().notRecorded}</span>;
}

/** Formats a figure, and leaves a missing one missing. */
export function ifRecorded<T>(value: T | null, format: (value: T) => string): string | null {
  return value === null ? null : format(value);
}
