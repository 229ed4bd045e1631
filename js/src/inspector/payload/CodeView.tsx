import { useMemo } from "preact/hooks";
import { type Line, linesOf } from "./diff";
import { Listing } from "./Listing";

interface Props {
  text: string;
  /** Its extension chooses the language. A language's name does too. */
  path: string;
  /** The first line's number, or null for no numbers. */
  first?: number | null;
  query?: string;
}

export function CodeView({ text, path, first = 1, query }: Props) {
  const lines = useMemo(
    () =>
      linesOf(text).map(
        (text, index): Line => ({ change: "kept", text, ...(first !== null && { after: first + index }) }),
      ),
    [text, first],
  );
  return <Listing lines={lines} path={path} signed={false} query={query} />;
}
