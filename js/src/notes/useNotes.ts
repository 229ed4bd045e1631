import { useLayoutEffect, useMemo, useReducer, useRef, useState } from "preact/hooks";
import type { ViewModel } from "../shell/useViewModel";
import type { Note, NoteTarget } from "../source/protocol";
import type { DataSource } from "../source/source";
import { type Board, byRow, type Pen } from "./context";
import { type Draft, Drafts, isSameTarget } from "./drafts";
import { noteBeside } from "./order";

const NONE: Note[] = [];

interface Span {
  ends: [string, string];
  /** Null until the kernel has said what lies between. */
  target: NoteTarget | null;
}

export type Notebook = ReturnType<typeof useNotes>;

/** What a view does with its annotations. */
export function useNotes(source: DataSource, view: ViewModel, focusRows: () => void) {
  const { frame } = view.published;
  const { selected, shown } = frame.controls;
  const { notes = NONE, writing = null } = view.published.notes ?? {};
  const [changes, redraw] = useReducer((count: number, _: null) => count + 1, 0);
  const [span, setSpan] = useState<Span | null>(null);
  const [label, setLabel] = useState<string | null>(null);
  const [filtered, setFiltered] = useState<number | null>(null);
  const focused = useRef<Draft | null>(null);
  const own = notes.filter(({ author }) => author === writing?.author);

  const drafts = useMemo(() => {
    if (!writing) return null;
    const made = new Drafts(
      writing.session,
      (call) => view.actions.annotate(call),
      () => redraw(null),
    );
    made.restore(own);
    return made;
  }, [writing?.session]);

  function edit(target: NoteTarget, note = own.find((each) => isSameTarget(each.target, target))): void {
    focused.current = drafts?.open(target, note) ?? null;
    setSpan(null);
    redraw(null);
  }

  function extend(to: string, from?: string): void {
    const first = span?.ends[0] ?? selected ?? from ?? to;
    const chosen: Span = { ends: [first, to], target: null };
    const settle = (next: Span | null) => setSpan((now) => (now?.ends === chosen.ends ? next : now));
    // The rows so far stay marked meanwhile.
    setSpan({ ...chosen, target: span?.target ?? null });
    source.call("target", { ends: chosen.ends }).then(
      (target) => settle({ ...chosen, target }),
      (error: Error) => {
        settle(null);
        view.actions.showError(error.message);
      },
    );
  }

  /** The chosen range, or else one record. */
  function annotate(key = selected): void {
    const [first = key, last = key] = span?.ends ?? [];
    if (first === null || last === null) return;
    const isKnown = span?.target?.rows.includes(last);
    const single = { keys: [first], until: first === last ? null : last, rows: [...new Set([first, last])] };
    if (first !== selected) view.actions.change({ selected: first });
    edit((isKnown && span?.target) || single);
  }

  useLayoutEffect(() => setSpan((now) => (now?.ends[0] === selected ? now : null)), [selected]);

  const on = useMemo(() => byRow(notes), [notes]);
  const ranges =
    drafts?.all.filter(({ target }) => target.until && target.rows.includes(selected ?? "")) ?? [];
  const spanned = useMemo(
    () => new Set(span ? [...span.ends, ...(span.target?.rows ?? [])] : ranges[0]?.target.rows),
    [span, ranges[0]],
  );
  // The rows hold on to the board, so it changes only when they may look different.
  const latest = useRef({ edit, extend, focusRows });
  latest.current = { edit, extend, focusRows };
  const board = useMemo((): Board => {
    const pen: Pen | null = writing &&
      drafts && {
        ...{ ...writing, drafts, spanned, focused },
        edit: (target, note) => latest.current.edit(target, note),
        extend: (to, from) => latest.current.extend(to, from),
        leave: () => latest.current.focusRows(),
      };
    return { notes, on, pen };
  }, [on, writing, drafts, spanned, changes]);

  const chosenLabel = notes.some((each) => each.label === label) ? label : null;
  const listed = useMemo(
    () => notes.filter((each) => chosenLabel === null || each.label === chosenLabel),
    [notes, chosenLabel],
  );
  const rows = useMemo(() => [...new Set(listed.flatMap(({ target }) => target.rows))], [listed]);
  const isFiltering = shown !== null && shown === filtered;

  function filter(isOn: boolean): void {
    setFiltered(isOn ? rows.length : null);
    if (isOn) view.actions.show(rows);
    else view.actions.change({ shown: null });
  }

  useLayoutEffect(() => {
    if (isFiltering) filter(rows.length > 0);
  }, [rows]);

  function go(note: Note | undefined): void {
    const key = note?.target.rows[0];
    if (key) view.actions.open(key);
  }

  return {
    ...{ board, listed, isFiltering, filter, annotate, go, setLabel },
    label: chosenLabel,
    canFilter: rows.length > 0,
    spanSize: span && spanned.size,
    clearSpan: () => setSpan(null),
    step: (by: 1 | -1) => view.actions.openNext((now) => noteBeside(listed, now, by)?.target.rows[0]),
    annotateKept: () =>
      source
        .call("target", { ends: null })
        .then(edit, (error: Error) => view.actions.showError(error.message)),
    // Another notebook may have written some. If the kernel is gone, the shell says so.
    refresh: () => void (writing && source.call("notes", null).catch(() => {})),
  };
}
