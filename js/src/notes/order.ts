import type { Frame, MarkRef, Note } from "../source/protocol";

/** The note after the selected record, or the one before. It wraps around. */
export function noteBeside(notes: Note[], frame: Frame, by: 1 | -1): Note | undefined {
  const strips = new Map(frame.strips.map(({ id }, place) => [id, place]));
  const placeOf = (mark?: MarkRef | null) =>
    mark ? (strips.get(mark.strip) ?? 0) * 2 ** 32 + mark.index : null;
  const placed = notes.filter(({ marks }) => marks.length > 0);
  const ordered = by > 0 ? placed : placed.toReversed();
  const here = placeOf(frame.selected_mark);
  return (
    ordered.find(({ marks }) => here === null || ((placeOf(marks[0]) ?? 0) - here) * by > 0) ?? ordered[0]
  );
}
