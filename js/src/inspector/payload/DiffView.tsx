import { useMemo } from "preact/hooks";
import { diffLines } from "./diff";
import { Listing } from "./Listing";

interface Props {
  /** As in a unified diff, without file names. A heading is "@@ @@" where the hunk's place is unknown. */
  hunks: string;
  /** Its extension chooses the language. */
  path: string;
  query?: string;
  /** Draws every line at once, as paper needs. */
  whole?: boolean;
}

export function DiffView({ hunks, path, query, whole }: Props) {
  const lines = useMemo(() => diffLines(hunks), [hunks]);
  return <Listing lines={lines} path={path} signed query={query} whole={whole} />;
}
