import type { Notes } from "../source/protocol";
import type { Catalog } from "./catalog";
import { markOf } from "./strips";

/** A report counts its own marks, so it places its notes among them. */
export function notesOf(catalog: Catalog): Notes {
  const notes = catalog.index.notes.map((note) => {
    const { keys, until } = note.target;
    const found = (note.found ? [...keys, until] : []).map((key) => catalog.find(key));
    return { ...note, marks: found.flatMap((each) => (each && markOf(catalog, each)) ?? []) };
  });
  return { notes, writing: null };
}
