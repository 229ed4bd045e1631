import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { isFiltered } from "../common/filters";
import { formatCount } from "../common/format";
import { Icon } from "../common/Icon";
import { withoutMarkdown } from "../common/prose";
import { useShellLabels } from "../shell/labels";
import { Popover } from "../shell/Popover";
import type { ViewModel } from "../shell/useViewModel";
import { Label, NoteList, Place } from "./Cards";
import { isOnSession } from "./context";
import { useNoteLabels } from "./labels";
import type { Notebook } from "./useNotes";

const PAGE = 50;

interface Props {
  notebook: Notebook;
  view: ViewModel;
}

export function NotesMenu({ notebook, view }: Props) {
  const labels = useNoteLabels();
  const { notes, pen } = notebook.board;
  if (!pen && notes.length === 0) return null;
  const unsaved =
    pen?.drafts.all.filter(({ status }) => ["edited", "failed", "saving"].includes(status)) ?? [];
  const button = (
    <>
      <Icon name="tag" />
      <span class="toolbar-label">{labels.notes}</span>
      {notes.length > 0 && <span class="findings-count">{formatCount(notes.length)}</span>}
      {unsaved.length > 0 && (
        <span
          class="notes-unsaved"
          role="img"
          aria-label={labels.unsaved(unsaved.length)}
          data-failed={unsaved.some(({ status }) => status === "failed") || undefined}
        />
      )}
    </>
  );
  const title = unsaved.length ? labels.unsaved(unsaved.length) : labels.notes;
  return (
    <Popover
      class="notes-menu"
      name={labels.notes}
      title={title}
      button={button}
      isMarked={notebook.isFiltering}
    >
      {(close) => <Contents notebook={notebook} view={view} close={close} />}
    </Popover>
  );
}

function Contents({ notebook, view, close }: Props & { close(): void }) {
  const labels = useNoteLabels();
  const shell = useShellLabels();
  const [count, setCount] = useState(PAGE);
  const { frame } = view.published;
  const { board, listed, label } = notebook;
  const { notes, pen } = board;
  const uses = new Map<string, number>();
  for (const each of notes) if (each.label) uses.set(each.label, (uses.get(each.label) ?? 0) + 1);
  const list = useRef<HTMLDivElement>(null);
  useEffect(notebook.refresh, []);
  // The toolbar wraps, so its button may be anywhere.
  useLayoutEffect(() => {
    const menu = list.current?.closest<HTMLElement>(".notes-menu");
    menu?.style.setProperty("--at", `${menu.offsetLeft}px`);
  }, []);

  function go(key: string): void {
    close();
    view.actions.open(key);
  }

  return (
    <>
      {notebook.canFilter && (
        <div class="notes-tools">
          <label>
            <input
              type="checkbox"
              checked={notebook.isFiltering}
              onChange={() => notebook.filter(!notebook.isFiltering)}
            />
            {labels.only}
          </label>
          <Steps notebook={notebook} />
        </div>
      )}
      {(uses.size > 1 || label !== null) && (
        <div class="notes-tools note-offers">
          {[...uses]
            .sort((a, b) => b[1] - a[1])
            .map(([name, count]) => (
              <button
                key={name}
                type="button"
                class="note-label"
                aria-pressed={name === label}
                onClick={() => notebook.setLabel(name === label ? null : name)}
              >
                <span>{name}</span>
                <small>{formatCount(count)}</small>
              </button>
            ))}
        </div>
      )}
      <div ref={list} class="notes-list">
        <NoteList
          notes={listed.slice(0, count)}
          drafts={pen?.drafts.all ?? []}
          place={(target, note) => (
            <Place target={target} note={note} isWhole={frame.history.whole} onGo={go} />
          )}
        />
        {listed.length > count && (
          <button type="button" class="link" onClick={() => setCount(count + PAGE)}>
            {labels.more(Math.min(PAGE, listed.length - count))}
          </button>
        )}
        {notes.length === 0 && !pen?.drafts.all.length && <p class="muted">{labels.none}</p>}
      </div>
      {pen && (
        <div class="notes-tools notes-actions">
          <button type="button" class="link" onClick={() => pen.edit({ keys: [], until: null, rows: [] })}>
            {labels.annotateSession}
          </button>
          {isFiltered(frame.controls) && !notebook.isFiltering && frame.totals.records > 0 && (
            <button type="button" class="link" onClick={notebook.annotateKept}>
              {labels.annotateRecords(frame.totals.records)}
            </button>
          )}
          {!frame.history.whole && (
            <button type="button" class="link" onClick={() => view.actions.load("all")}>
              {shell.loadAll}
            </button>
          )}
        </div>
      )}
    </>
  );
}

function Steps({ notebook }: { notebook: Notebook }) {
  const labels = useNoteLabels();
  return (["previous", "next"] as const).map((name) => (
    <button
      key={name}
      type="button"
      class="button"
      title={labels[name]}
      aria-label={labels[name]}
      onClick={() => notebook.step(name === "next" ? 1 : -1)}
    >
      <Icon name={name === "next" ? "down" : "up"} />
    </button>
  ));
}

/** In the inspector's heading. */
export function RecordTools({ notebook, selected }: { notebook: Notebook; selected: string }) {
  const labels = useNoteLabels();
  const { on, pen } = notebook.board;
  return (
    <>
      {on(selected).length > 0 && notebook.listed.length > 1 && <Steps notebook={notebook} />}
      {pen && (
        <button type="button" class="button" title={labels.annotateKey} onClick={() => notebook.annotate()}>
          <Icon name="tag" />
          {labels.annotate}
        </button>
      )}
    </>
  );
}

/** What is said of the whole session, in one line that leads to the rest. */
export function SessionLine({ notebook }: { notebook: Notebook }) {
  const labels = useNoteLabels();
  const notes = notebook.board.notes.filter((note) => isOnSession(note) && note.found).slice(0, 3);
  if (notes.length === 0) return null;
  return (
    <button
      type="button"
      class="notes-session"
      title={labels.session}
      onClick={({ currentTarget }) =>
        currentTarget.parentElement?.querySelector<HTMLElement>(".notes-menu > button")?.click()
      }
    >
      {notes.map(({ id, label }) => (
        <Label key={id} text={label} />
      ))}
      <span class="note-about">
        {notes.flatMap(({ note }) => (note ? withoutMarkdown(note.slice(0, 400)) : [])).join(" · ")}
      </span>
    </button>
  );
}

/** Offers the range that is being chosen, and tells of what could not be saved out of sight. */
export function NoteNotices({ notebook }: { notebook: Notebook }) {
  const labels = useNoteLabels();
  const { drafts } = notebook.board.pen ?? {};
  const failed = drafts?.all.filter(({ status }) => status === "failed") ?? [];
  return (
    <>
      {failed.length > 0 && (
        <div class="floating" role="alert">
          {`${labels.notes} · ${labels.unsaved(failed.length)}`}
          <button type="button" class="link" onClick={() => failed.map((each) => drafts?.save(each, true))}>
            {labels.retry}
          </button>
        </div>
      )}
      {notebook.spanSize !== null && (
        <div class="floating" role="status">
          <button type="button" class="link" onClick={() => notebook.annotate()}>
            {labels.annotateRecords(notebook.spanSize)}
          </button>
          <kbd>A</kbd>
          <button type="button" class="button" aria-label={labels.cancel} onClick={notebook.clearSpan}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </>
  );
}
