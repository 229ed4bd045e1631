import type { Input, InputPart, SystemSection } from "../../source/protocol";

/** One stop in an input, as the list, the outline and the rail all count them. */
export type Entry =
  | { type: "tools" }
  | { type: "system"; section: SystemSection }
  | { type: "message"; index: number; part: InputPart };

type PartName = InputPart["part"] | "tools";

export interface Contents {
  entries: Entry[];
  /** Indexes of entries, null where the input has no such part. */
  system: number | null;
  firstMessage: number | null;
  latestMessage: number | null;
  /** Where it first differs from the previous input. One past the end where only the end was dropped. */
  difference: number | null;
  added: number;
}

export const TOOLS_ENTRY = 0;

export function contentsOf({ system, parts, previous }: Input): Contents {
  const entries: Entry[] = [
    { type: "tools" },
    ...system.map((section) => ({ type: "system", section }) as const),
    ...parts.map((part, index) => ({ type: "message", index, part }) as const),
  ];
  const firstMessage = 1 + system.length;
  const message = firstMessage + (previous?.first.index ?? 0);
  const places = { tools: TOOLS_ENTRY, system: 1, message, appended: message, none: null };
  return {
    entries,
    system: system.length > 0 ? 1 : null,
    firstMessage: parts.length > 0 ? firstMessage : null,
    latestMessage: parts.length > 0 ? entries.length - 1 : null,
    difference: places[previous?.first.place ?? "none"],
    added: parts.filter((part) => part.is_new).length,
  };
}

export function partOf(entry: Entry): PartName {
  return entry.type === "message" ? entry.part.part : entry.type;
}

export function nameOf(entry: Entry): string | null {
  if (entry.type === "tools") return null;
  return entry.type === "system" ? entry.section.source : entry.part.name;
}

interface Band {
  part: PartName;
  /** In entries. */
  length: number;
}

/** The entries as at most `most` runs of one colour. A rare part wins its band, or it would be drowned. */
export function bandsOf(entries: Entry[], most: number): Band[] {
  const parts = entries.map(partOf);
  const overall = countsOf(parts);
  const isRare = (part: PartName) => (overall.get(part) ?? 0) <= most / 2;
  const size = Math.ceil(parts.length / most);
  const bands: Band[] = [];
  for (let start = 0; start < parts.length; start += size) {
    const within = parts.slice(start, start + size);
    const [commonest] = [...countsOf(within)].reduce((best, next) => (next[1] > best[1] ? next : best));
    bands.push({ part: within.find(isRare) ?? commonest, length: within.length });
  }
  return bands;
}

function countsOf(parts: PartName[]): Map<PartName, number> {
  const counts = new Map<PartName, number>();
  for (const part of parts) counts.set(part, (counts.get(part) ?? 0) + 1);
  return counts;
}
