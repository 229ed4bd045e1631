import { Icon } from "../common/Icon";
import { withoutMarkdown } from "../common/prose";
import { startsAt } from "./Cards";
import { useBoard } from "./context";
import { useNoteLabels } from "./labels";

const MOST_SHOWN = 2;
const GIST_CHARS = 200;

/** The attributes of an element that stands for a record. */
export function useMarked(key: string) {
  const { on, pen } = useBoard();
  return {
    "data-noted": on(key).length > 0 || undefined,
    "data-spanned": pen?.spanned.has(key) || undefined,
  };
}

/** At the end of a row. A range has its label on its first. */
export function Marks({ of }: { of: string }) {
  const labels = useNoteLabels();
  const all = useBoard().on(of);
  const notes = all.filter((note) => !note.target.until || startsAt(note, of));
  if (all.length === 0) return null;
  if (notes.length === 0) return <span class="passage-unseen">{labels.annotated}</span>;
  return (
    <span class="note-marks">
      {notes.slice(0, MOST_SHOWN).map(({ id, label, note }) => {
        const gist = withoutMarkdown(note?.slice(0, GIST_CHARS) ?? "");
        return (
          <span
            key={id}
            class="note-label"
            data-plain={label === null || undefined}
            title={gist || undefined}
          >
            <Icon name="tag" />
            <span>{label ?? gist}</span>
          </span>
        );
      })}
      {notes.length > MOST_SHOWN && `+${notes.length - MOST_SHOWN}`}
    </span>
  );
}
