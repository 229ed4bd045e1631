import { Counts } from "../changes/Counts";
import { useBounded, useCostLabels } from "../common/costLabels";
import { formatDuration } from "../common/format";
import { useCommonLabels } from "../common/labels";
import type { TurnEnd as End, Passage } from "../source/protocol";
import { useConversationLabels } from "./labels";
import { useReader } from "./reader";

const FIRST_FILES = 6;

export function TurnEnd({ passage: { row, interventions }, end }: { passage: Passage; end: End }) {
  const reader = useReader();
  const labels = useConversationLabels();
  const costs = useCostLabels();
  const common = useCommonLabels();
  const { dollars } = useBounded();
  const { cost, work } = end;
  const { changed } = work;
  const files = work.tallies.find(({ action }) => action === "edit")?.files ?? 0;
  const fold = `files:${row.key}`;
  const shown = (reader.isOpen(fold) ?? files <= FIRST_FILES + 1) ? changed : changed.slice(0, FIRST_FILES);
  const facts = [
    common.turn(row.turn ?? -1),
    work.start !== null &&
      work.end !== null &&
      work.end > work.start &&
      formatDuration(work.end - work.start),
    cost?.usd != null && dollars(cost.usd, cost.usd_estimate).words,
    cost &&
      cost.without_price + cost.without_usage > 0 &&
      (cost.usd === null ? cost.without_price > 0 && costs.unknown : costs.partly),
    files > 0 && labels.changed(files),
    end.is_partly_loaded ? costs.loaded : reader.isPartial && labels.shownOnly,
  ];
  return (
    <>
      {end.is_interrupted && !interventions.length && row.kind !== "context" && (
        <div class="passage-person">
          <b class="passage-speaker">{labels.steppedIn.interrupt}</b>
        </div>
      )}
      <div class="passage-end">
        <div class="passage-facts">{facts.filter(Boolean).join(" · ")}</div>
        {files > 0 && (
          <div class="passage-files">
            {shown.map(({ file, key, added, removed }) => (
              <button
                key={file}
                type="button"
                tabIndex={-1}
                data-stop
                title={file}
                onClick={() => reader.reveal(key)}
              >
                <span>
                  {nameAmong(
                    file,
                    changed.map((each) => each.file),
                  )}
                </span>
                <Counts of={{ added, removed }} />
              </button>
            ))}
            {shown.length < files && (
              <button
                type="button"
                tabIndex={-1}
                data-stop={shown !== changed || undefined}
                disabled={shown === changed}
                onClick={() => reader.open(fold, true)}
              >
                {labels.moreFiles(files - shown.length)}
              </button>
            )}
          </div>
        )}
      </div>
    </>
  );
}

/** A file's name, with as many folders as tell it from the others. */
export function nameAmong(file: string, files: string[]): string {
  const parts = file.split("/");
  const endings = parts.map((_, index) => parts.slice(-1 - index).join("/"));
  return (
    endings.find((end) => !files.some((other) => other !== file && `/${other}`.endsWith(`/${end}`))) ?? file
  );
}
