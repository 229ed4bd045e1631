import { useContext, useMemo } from "preact/hooks";
import { at, range } from "../../common/lists";
import { useHitPattern } from "../../common/Marked";
import { EntityContext } from "../entity";
import type { Line } from "./diff";
import { highlight, type Run } from "./highlight";
import { hasHit } from "./hits";
import { WhenNear } from "./Sliced";

const LINE_PX = 18;
// Lines are drawn a group at a time, and coloured a passage at a time, as a string may span groups.
const GROUP_LINES = 100;
const PASSAGE_LINES = 2000;
const MOST_HANGING_TABS = 5;
const SIGNS = { added: "+", removed: "−", kept: "", hunk: "", note: "" };

interface Props {
  lines: Line[];
  path: string;
  signed: boolean;
  /** By default, that of the enclosing inspector. */
  query?: string | undefined;
  whole?: boolean | undefined;
}

/** Highlighted lines beside their numbers. Only those that are scrolled near are drawn. */
export function Listing({ lines, path, signed, query: given, whole }: Props) {
  const entity = useContext(EntityContext);
  const query = given ?? entity?.query ?? "";
  const pattern = useHitPattern(query);
  return useMemo(() => {
    const runsAt = lazyRuns(lines, path, pattern);
    const sides = (["before", "after"] as const).filter((side) => lines.some((line) => line[side]));
    const highest = lines.reduce((most, line) => Math.max(most, line.before ?? 0, line.after ?? 0), 0);
    const drawLine = (index: number) => {
      const line = at(lines, index);
      if (line.change === "hunk" && index === 0 && (!line.text || line.text.endsWith("@@"))) return null;
      return (
        <div data-change={line.change}>
          {sides.map((side) => (
            <span class="listing-number" data-number={line[side]} />
          ))}
          {signed && <span class="listing-sign">{SIGNS[line.change]}</span>}
          <span class="listing-text" style={{ "--hang": hangOf(line.text) }}>
            {runsAt(index).map(drawRun)}
          </span>
        </div>
      );
    };
    return (
      <div class="listing" style={{ "--digits": String(highest).length }}>
        {range(0, Math.ceil(lines.length / GROUP_LINES)).map((group) => {
          const [start, stop] = [group * GROUP_LINES, Math.min(lines.length, (group + 1) * GROUP_LINES)];
          return (
            <WhenNear
              key={group}
              eager={whole || group === 0}
              hasHit={pattern !== null && lines.slice(start, stop).some((line) => hasHit(line.text, pattern))}
              height={(stop - start) * LINE_PX}
              draw={() => range(start, stop).map(drawLine)}
            />
          );
        })}
      </div>
    );
  }, [lines, path, signed, pattern]);
}

function lazyRuns(lines: Line[], path: string, hits: RegExp | null): (index: number) => Run[] {
  const runs = new Map<number, Run[]>();
  const opens = (index: number) => index % PASSAGE_LINES === 0 || at(lines, index).change === "hunk";
  return (index) => {
    if (!runs.has(index)) {
      let [start, stop] = [index, index + 1];
      while (!opens(start)) start--;
      while (stop < lines.length && !opens(stop)) stop++;
      for (const [offset, each] of highlight(lines.slice(start, stop), path, hits).entries()) {
        runs.set(start + offset, each);
      }
    }
    return runs.get(index) ?? [];
  };
}

/** A line that wraps goes on further in than it began. In columns, of which a tab has four. */
function hangOf(text: string): number {
  const indent = (/^\s*/.exec(text)?.[0] ?? "").replaceAll("\t", "    ").length;
  return 4 * Math.min(Math.floor(indent / 4) + 1, MOST_HANGING_TABS);
}

function drawRun({ text, token, changed, hit }: Run) {
  if (hit) return <mark>{text}</mark>;
  if (!token && !changed) return text;
  return (
    <span data-token={token} data-changed={changed ? "" : undefined}>
      {text}
    </span>
  );
}
