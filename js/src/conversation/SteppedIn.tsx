import { Markdown } from "../inspector/payload/MarkdownView";
import type { Passage } from "../source/protocol";
import { Line, useChoice } from "./Line";
import { useConversationLabels } from "./labels";
import { useReader } from "./reader";

/** A rejection, an answer or an interrupt: the call that it was about, and the person's words. */
export function SteppedIn({ passage: { row, lines, interventions } }: { passage: Passage }) {
  const labels = useConversationLabels();
  const { query } = useReader();
  const isCall = row.kind !== "context";
  const summary = row.summary && { ...row.summary, outcome: [], result: "" };
  const said = lines.at(-1) ?? row;
  const choice = useChoice(said.key);
  return (
    <div class="passage-person" {...(isCall && said.key === row.key ? {} : choice)}>
      <b class="passage-speaker">{interventions.map(({ kind }) => labels.steppedIn[kind]).join(" · ")}</b>
      {/* The heading says how it ended, and the words follow. */}
      {isCall && <Line row={query ? row : { ...row, status: "ok", summary }} />}
      {interventions.map(({ kind, words }) => words && <Markdown key={kind} text={words} query={query} />)}
    </div>
  );
}
