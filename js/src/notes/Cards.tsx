import { formatTime, timeParts } from "../common/format";
import { Icon } from "../common/Icon";
import { KindTag } from "../common/KindTag";
import { useSettings } from "../common/settings";
import { LONGEST_RENDERED, Markdown } from "../inspector/payload/MarkdownView";
import type { Note, NoteTarget } from "../source/protocol";
import { isOnSession, sizeOf, useBoard } from "./context";
import { type Draft, isSameTarget } from "./drafts";
import { Editor, holdFocus } from "./Editor";
import { useNoteLabels } from "./labels";

export function Label({ text }: { text: string | null }) {
  return (
    <span class="note-label" title={text ?? undefined}>
      <Icon name="tag" />
      {text !== null && <span>{text}</span>}
    </span>
  );
}

interface CardProps {
  note: Note;
  /** Says what it is about, where it does not stand beside that. */
  place?: preact.ComponentChildren;
  canEdit?: boolean;
}

function Card({ note, place, canEdit }: CardProps) {
  const labels = useNoteLabels();
  const { tz } = useSettings();
  const { pen } = useBoard();
  const { date, clock } = timeParts(note.time, tz);
  const text = note.note ?? "";
  return (
    <div class="note" data-found={note.found}>
      {place}
      <div class="note-head">
        <Label text={note.label} />
        {!place && <Extent target={note.target} />}
        {canEdit && pen?.drafts.latest === note.id ? (
          <span class="note-status" role="status" data-status="saved" title={pen.file}>
            <Icon name="check" />
            {labels.status.saved}
          </span>
        ) : (
          <span class="note-author" title={formatTime(note.time, tz)}>
            {[note.author, `${date} ${clock.slice(0, 5)}`].filter(Boolean).join(" · ")}
          </span>
        )}
        {canEdit && pen?.author === note.author && (
          <button
            type="button"
            class="link"
            onClick={(event) => {
              holdFocus(event);
              pen.edit(note.target, note);
            }}
          >
            {labels.edit}
          </button>
        )}
      </div>
      {text.length > LONGEST_RENDERED ? <p>{text}</p> : text && <Markdown text={text} />}
    </div>
  );
}

function Extent({ target }: { target: NoteTarget }) {
  const labels = useNoteLabels();
  const size = sizeOf(target);
  return size === 1 ? null : <span class="note-extent">{size ? labels.records(size) : labels.session}</span>;
}

interface PlaceProps {
  target: NoteTarget;
  note?: Note;
  isWhole: boolean;
  onGo?(key: string): void;
}

/** What a note is about, and the way there. */
export function Place({ target, note, isWhole, onGo }: PlaceProps) {
  const labels = useNoteLabels();
  const [key] = target.rows;
  if (note && !note.found) return <p class="note-place">{isWhole ? labels.gone : labels.unloaded}</p>;
  if (!key) return <p class="note-place">{labels.session}</p>;
  return (
    <button type="button" class="note-place" onClick={() => onGo?.(key)}>
      {note?.kind && <KindTag kind={note.kind} />}
      <span class="note-about">{note ? note.about : sizeOf(target) === 1 && labels.records(1)}</span>
      <Extent target={target} />
    </button>
  );
}

interface ListProps {
  notes: Note[];
  drafts: Draft[];
  place?(target: NoteTarget, note?: Note): preact.ComponentChildren;
}

/** An editor stands in the place of the note that it changes. */
export function NoteList({ notes, drafts, place }: ListProps) {
  const { pen } = useBoard();
  const editor = (draft: Draft, note?: Note) =>
    pen && (
      <Editor key={draft.name} draft={draft} pen={pen}>
        {place?.(draft.target, note) ?? <Extent target={draft.target} />}
      </Editor>
    );
  // By target too, since the notes may arrive before the answer that names the new one.
  const draftOf = (note: Note) =>
    drafts.find(
      ({ replaces, status, target }) =>
        replaces === note.id ||
        (status === "saving" && note.author === pen?.author && isSameTarget(target, note.target)),
    );
  const placed = new Map(notes.map((note) => [draftOf(note), note]));
  return (
    <>
      {[
        ...drafts.filter((draft) => !placed.has(draft)).map((draft) => editor(draft)),
        ...notes.map((note) => {
          const draft = draftOf(note);
          if (draft) return placed.get(draft) === note && editor(draft, note);
          return <Card key={note.id} note={note} place={place?.(note.target, note)} canEdit />;
        }),
      ]}
    </>
  );
}

/** Of the record that the inspector shows. */
export function RecordNotes({ selected }: { selected: string }) {
  const labels = useNoteLabels();
  const { on, pen } = useBoard();
  const [notes, drafts] = [
    on(selected),
    pen?.drafts.all.filter(({ target }) => target.rows.includes(selected)),
  ];
  return notes.length || drafts?.length ? (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll
    <section class="notes-of-record" aria-label={labels.notes} tabIndex={0}>
      <NoteList notes={notes} drafts={drafts ?? []} />
    </section>
  ) : null;
}

/** To be read under the first of some records. */
export function NotesFrom({ keys }: { keys: string[] }) {
  const { on } = useBoard();
  const notes = keys.flatMap((key) => on(key).filter((note) => startsAt(note, key)));
  return notes.length > 0 ? (
    <div class="notes-inline">
      {notes.map((note) => (
        <Card key={note.id} note={note} />
      ))}
    </div>
  ) : null;
}

export function startsAt({ kind, target }: Note, key: string): boolean {
  return target.rows[kind === "request" ? target.keys.length : 0] === key;
}

/** On paper: those that no row will show. */
export function OtherNotes({ hasRows }: { hasRows: boolean }) {
  const notes = useBoard().notes.filter((note) => !hasRows || isOnSession(note) || !note.found);
  return (
    <div class="notes-inline">
      {notes.map((note) => (
        <Card key={note.id} note={note} place={<Place target={note.target} note={note} isWhole />} />
      ))}
    </div>
  );
}
