import type { Link } from "../../source/protocol";
import { useLabels } from "../labels";

/** A system row's name is our own word for what changed. Any other is the log's. */
export function useRecordName({ kind, name }: Pick<Link, "kind" | "name">): string | null {
  const { systemNames } = useLabels();
  return (kind === "system" && Object.entries(systemNames).find(([own]) => own === name)?.[1]) || name;
}
