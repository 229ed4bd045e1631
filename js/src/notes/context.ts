import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Note, NoteTarget, Writing } from "../source/protocol";
import type { Draft, Drafts } from "./drafts";

/** A view's annotations, for whatever draws them. */
export interface Board {
  notes: Note[];
  /** The notes whose mark a record bears. */
  on(key: string): Note[];
  /** Null where they are only read. */
  pen: Pen | null;
}

export interface Pen extends Writing {
  drafts: Drafts;
  /** The range that is being chosen, or written about. */
  spanned: ReadonlySet<string>;
  /** The draft whose editor is to take the focus. */
  focused: { current: Draft | null };
  edit(target: NoteTarget, note?: Note): void;
  /** Chooses the range from the selected record, or else from `from`. */
  extend(to: string, from?: string): void;
  leave(): void;
}

const NONE: Note[] = [];

export function byRow(notes: Note[]): Board["on"] {
  const found = new Map<string, Note[]>();
  for (const note of notes) {
    for (const key of note.target.rows) found.set(key, [...(found.get(key) ?? []), note]);
  }
  return (key) => found.get(key) ?? NONE;
}

export const BoardContext = createContext<Board>({ notes: NONE, on: () => NONE, pen: null });

export const useBoard = () => useContext(BoardContext);

export const isOnSession = ({ target }: { target: NoteTarget }) => target.keys.length === 0;

/** How many records it is about. A request's reply bears its mark, and is not one more. */
export const sizeOf = ({ keys, until, rows }: NoteTarget) => (until ? rows : keys).length;
