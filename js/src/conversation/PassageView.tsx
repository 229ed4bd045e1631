import { useBranchLabels } from "../common/branchLabels";
import { formatTime, timeParts } from "../common/format";
import { Icon } from "../common/Icon";
import { useCommonLabels } from "../common/labels";
import { StatusMark } from "../common/StatusMark";
import { useSettings } from "../common/settings";
import { ForkMark } from "../ledger/ForkMark";
import { useLedgerLabels } from "../ledger/labels";
import { NotesFrom } from "../notes/Cards";
import { useBoard } from "../notes/context";
import type { Passage } from "../source/protocol";
import { Line, useChoice } from "./Line";
import { useConversationLabels } from "./labels";
import { Prompt, Reply } from "./Message";
import { useReader } from "./reader";
import { SteppedIn } from "./SteppedIn";
import { Stretch } from "./Stretch";
import { TurnEnd } from "./TurnEnd";

interface Props {
  passage: Passage;
  previous: Passage | undefined;
  position: number;
  total: number;
}

export function PassageView({ passage, previous, position, total }: Props) {
  const { names } = useReader();
  const { on } = useBoard();
  const { row, start, end } = passage;
  const isSpeech = row.kind !== "compaction" && !passage.work && passage.voice !== "inherited";
  return (
    <article
      class="passage"
      aria-posinset={position}
      aria-setsize={total}
      data-noted={passage.keys.some((key) => on(key).length > 0) || undefined}
      data-voice={passage.voice}
      data-inherited={row.inherited || undefined}
      data-abandoned={row.branch !== null || undefined}
      data-nested={names.has(row.agent) || undefined}
    >
      <div class="passage-body">
        <Notes passage={passage} previous={previous} />
        {isSpeech && start !== null && <Clock time={start} />}
        <Body passage={passage} />
        <NotesFrom keys={passage.keys} />
        {end && <TurnEnd passage={passage} end={end} />}
      </div>
    </article>
  );
}

function Body({ passage }: { passage: Passage }) {
  const { row, voice, work, interventions } = passage;
  if (voice === "inherited") return <Inherited passage={passage} />;
  if (work) return <Stretch passage={passage} work={work} />;
  if (row.kind === "compaction") return <Compaction passage={passage} />;
  if (row.kind === "assistant") return <Reply passage={passage} />;
  if (row.kind === "user" || row.kind === "input") return <Prompt passage={passage} />;
  if (interventions.length) return <SteppedIn passage={passage} />;
  return passage.lines.map((line) => <Line key={line.key} row={line} />);
}

function Clock({ time }: { time: number }) {
  const { tz } = useSettings();
  return (
    <time class="passage-clock" title={formatTime(time, tz)}>
      {timeParts(time, tz).clock.slice(0, 5)}
    </time>
  );
}

/** Where the agent, run or branch is not that of the passage above. */
function Notes({ passage: { row, lines, voice }, previous }: Pick<Props, "passage" | "previous">) {
  const reader = useReader();
  const labels = useLedgerLabels();
  const branches = useBranchLabels();
  const before = previous?.row;
  // Where another side goes on below, that side bears the mark.
  const fork = [row, ...lines].find(
    ({ fork }) => fork && !(fork.ends && fork.own.branch !== reader.branch),
  )?.fork;
  const notes = [
    row.agent !== before?.agent && reader.names.get(row.agent),
    row.opens_section && row.run !== null && row.run !== before?.run && `${labels.run} ${row.run}`,
    row.opens_section && row.inherited && voice !== "inherited" && labels.inherited,
    row.opens_section && row.branch !== null && !fork && branches.name(row.branch),
  ].filter(Boolean);
  if (!notes.length && !fork) return null;
  return (
    <div class="passage-notes">
      <span>{notes.join(" · ")}</span>
      {fork && <ForkMark fork={fork} onCross={reader.cross} />}
    </div>
  );
}

function Compaction({ passage: { row } }: { passage: Passage }) {
  const labels = useConversationLabels();
  const reader = useReader();
  const { kind } = useCommonLabels();
  return (
    <>
      <button type="button" class="passage-divider" {...useChoice(row.key)}>
        {row.status === "ok" ? labels.compacted : kind.compaction}
        <StatusMark status={row.status} />
      </button>
      {(reader.query || reader.isOpen(row.key)) && <Line row={row} />}
    </>
  );
}

function Inherited({ passage: { row, records } }: { passage: Passage }) {
  const reader = useReader();
  return (
    <button
      type="button"
      class="passage-fold"
      tabIndex={-1}
      data-stop
      aria-expanded={false}
      onClick={() => reader.unfoldInherited(row.agent)}
    >
      <Icon name="right" />
      {useLedgerLabels().inheritedRecords(records)}
    </button>
  );
}
