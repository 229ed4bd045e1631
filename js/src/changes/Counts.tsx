import { formatCount } from "../common/format";
import type { Sums } from "./files";
import { useChangesLabels } from "./labels";

const SIGNS = { added: "+", removed: "−" };

/** Added and removed lines. A sum that lacks some is a lower bound, and one that has none a question mark. */
export function Counts({ of }: { of: Sums }) {
  const labels = useChangesLabels();
  return (
    <span class="changes-counts">
      {(["added", "removed"] as const).map((side) => {
        const { lines, unknown } = of[side];
        if (!lines && !unknown) return null;
        const exact = labels.lines[side](lines);
        const words = !unknown ? exact : lines ? labels.atLeast(exact) : labels.unknown[side];
        return (
          <span key={side} role="img" data-side={side} aria-label={words} title={unknown ? words : undefined}>
            {SIGNS[side] + (lines ? `${unknown ? "≥" : ""}${formatCount(lines)}` : "?")}
          </span>
        );
      })}
    </span>
  );
}
