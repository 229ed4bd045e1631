import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Frame } from "../source/protocol";
import type { DataSource } from "../source/source";

/** As much of a source as the inspector needs. */
export interface EntitySource extends Pick<DataSource, "call"> {
  readonly current: { frame: Pick<Frame, "history" | "report"> };
}

interface WholeText {
  text: string;
  /** The length that the kernel announced when it was asked for. */
  chars: number;
}

/** What every part of the open entity's tabs can reach. */
export interface Entity {
  source: EntitySource;
  key: string;
  revision: number;
  query: string;
  /** Kept while the entity is open, across tabs and revisions. By path, and by image id. */
  fetched: { texts: Map<string, WholeText>; images: Map<string, string> };
  onOpen(key: string): void;
  onLoadAll(): void;
}

export const EntityContext = createContext<Entity | null>(null);

/** Whether this is a report that leaves records out, so that what is absent may yet be in the log. */
export function isExcerpt(source: EntitySource): boolean {
  const { report } = source.current.frame;
  return Boolean(report && report.records < report.of_records);
}

export function useEntity(): Entity {
  const entity = useContext(EntityContext);
  if (!entity) throw new Error("useEntity needs an enclosing Inspector");
  return entity;
}
