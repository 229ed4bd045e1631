import { Icon } from "../common/Icon";
import { useCommonLabels } from "../common/labels";
import { withoutMarkdown } from "../common/prose";
import { useLedgerLabels } from "../ledger/labels";
import type { Passage, Row, Work } from "../source/protocol";
import { Line } from "./Line";
import { useConversationLabels } from "./labels";
import { useReader } from "./reader";

/** Calls, with the reasoning and context between them, as one line that opens in place. */
export function Stretch({ passage, work }: { passage: Passage; work: Work }) {
  const reader = useReader();
  const labels = useConversationLabels();
  const { row, lines, first_line, records } = passage;
  const hasLater = first_line + lines.length < records;
  const isOpen = reader.isOpen(row.key) ?? reader.showsLines;
  const summary = useSummary(work, lines);
  // A reply that only names its calls adds nothing to them.
  const isListed = (line: Row) =>
    line.preview_of !== "calls" || !work.tallies.length || line.key === reader.selected;

  function toggle(): void {
    if (!isOpen && hasLater && !reader.isOpen(row.key) && lines.length < 50) reader.extend(passage, "later");
    reader.open(row.key, !isOpen);
  }

  const more = (side: "earlier" | "later") => (
    <button
      type="button"
      class="link passage-rest"
      tabIndex={-1}
      data-stop
      onClick={() => reader.extend(passage, side)}
    >
      {labels[side]}
    </button>
  );
  return (
    <>
      <button
        type="button"
        class="passage-fold"
        tabIndex={-1}
        data-stop
        aria-expanded={isOpen}
        onClick={toggle}
      >
        <Icon name="right" />
        <span class="passage-summary">{summary}</span>
        {!isOpen && (
          <span class={work.tallies.length ? "passage-gist mono" : "passage-gist"}>
            {gistOf(lines, work)}
          </span>
        )}
      </button>
      {isOpen && (
        <div class="passage-inside">
          {first_line > 0 && more("earlier")}
          {lines.filter(isListed).map((line) => (
            <Line key={line.key} row={line} />
          ))}
          {hasLater && more("later")}
        </div>
      )}
    </>
  );
}

function useSummary({ tallies, failed, cancelled, unfinished }: Work, lines: Row[]) {
  const labels = useConversationLabels();
  const ledger = useLedgerLabels();
  const { kind } = useCommonLabels();
  const done = tallies.map(({ action, calls, files }, index) =>
    files && (action === "read" || action === "edit")
      ? labels.files[action](files, !!tallies[index - 1]?.files)
      : labels.calls[action](calls),
  );
  const kinds = lines.map((line) => (line.preview_of === "reasoning" ? ledger.reasoning : kind[line.kind]));
  const words = [
    ...(done.length ? done : new Set(kinds)),
    ...(cancelled ? [labels.cancelled(cancelled)] : []),
    ...(unfinished ? [labels.unfinished(unfinished)] : []),
  ];
  return (
    <>
      {words.join(labels.comma)}
      {failed > 0 && labels.comma}
      {failed > 0 && <span class="passage-failure">{ledger.failures(failed)}</span>}
    </>
  );
}

/** What its first calls were about. */
function gistOf(lines: Row[], { tallies }: Work): string {
  // Where the summary cannot say what the tools do, their names must.
  const isVague = tallies.every(({ action }) => action === "other");
  const calls = lines.flatMap(({ summary, name }) => {
    const about = summary?.subject || summary?.path?.split("/").at(-1);
    return summary ? (isVague || !about ? `${name ?? ""} ${about ?? ""}`.trim() : about) : [];
  });
  const gist = calls.length ? calls : lines.map(({ name, preview }) => name ?? withoutMarkdown(preview));
  return [...new Set(gist)].join(" · ");
}
