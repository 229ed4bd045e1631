import { agentName } from "../common/format";
import { useCommonLabels } from "../common/labels";
import type { AgentInfo } from "../source/protocol";
import { useRangeWords } from "./Controls";
import { useLabels } from "./labels";
import { StepFacts } from "./StepFacts";
import type { Stop } from "./stops";
import { BarFacts } from "./Tooltip";
import type { News } from "./useKeys";
import type { SourcesOf } from "./useSources";

interface Props {
  news: News | null;
  agents: AgentInfo[];
  untimed: boolean;
  sourcesOf: SourcesOf;
}

/** Tells a screen reader what each key did, in the words of the tooltips. */
export function Announcement({ news, agents, untimed, sourcesOf }: Props) {
  const labels = useLabels();
  const { mainAgent } = useCommonLabels();
  const rangeWords = useRangeWords(untimed);

  function factsOf({ block, type, marks, index }: Stop) {
    const agent = agents.find(({ id }) => id === block.agent);
    const sources = sourcesOf(marks.strip);
    const own = { isMiss: sources?.misses.includes(index) ?? false, ownParts: sources?.parts[index] ?? null };
    return (
      <>
        {agent && agents.length > 1 && <p>{agentName(agent, mainAgent)}</p>}
        {type === "bar" ? (
          <BarFacts bar={{ marks, index }} />
        ) : (
          <StepFacts step={{ marks, index, count: 1, ...own }} />
        )}
      </>
    );
  }

  return (
    <div class="overview-news" aria-live="polite" aria-atomic="true">
      {news &&
        "range" in news &&
        (news.range ? [labels.range, ...rangeWords(news.range)].join(" ") : labels.rangeCleared)}
      {news && "stop" in news && news.isSelected && <p>{labels.selected}</p>}
      {news && "stop" in news && factsOf(news.stop)}
    </div>
  );
}
