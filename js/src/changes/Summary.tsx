import { useMemo } from "preact/hooks";
import { Counts } from "./Counts";
import { type File, sumOf } from "./files";
import { useChangesLabels } from "./labels";

/** `files` are those that changed. */
export function Summary({ files }: { files: File[] }) {
  const labels = useChangesLabels();
  const { sums, edits, created, deleted } = useMemo(
    () => ({
      sums: sumOf(files),
      edits: files.reduce((count, { touches }) => count + touches.length, 0),
      created: files.filter(({ kind }) => kind === "create").length,
      deleted: files.filter(({ kind }) => kind === "delete").length,
    }),
    [files],
  );
  const facts = [
    created && labels.created(created),
    deleted && labels.deleted(deleted),
    edits && labels.edits(edits),
  ];
  return (
    <p class="changes-summary">
      <b>{labels.filesChanged(files.length)}</b>
      <span title={labels.sumOfEdits}>
        <Counts of={sums} />
      </span>
      <span class="muted">{facts.filter(Boolean).join(" · ")}</span>
    </p>
  );
}
