import { type Entry, nameOf, partOf } from "./entries";
import { useInputLabels } from "./labels";

/** What an entry is and, where the log says, which tool or source it comes from. */
export function PartLabel({ entry }: { entry: Entry }) {
  const labels = useInputLabels();
  const name = nameOf(entry);
  return (
    <span class="inspector-cut input-label" title={name ?? undefined}>
      <b>{labels.part[partOf(entry)]}</b>
      {name && <span class="mono"> {name}</span>}
    </span>
  );
}
