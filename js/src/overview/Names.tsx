import { AT_LEAST, agentName, formatCompact, formatCount } from "../common/format";
import { useCommonLabels } from "../common/labels";
import { at } from "../common/lists";
import type { AgentInfo } from "../source/protocol";
import { useLabels } from "./labels";
import type { Block } from "./layout";
import { LANES } from "./marks";
import { peakOf } from "./steps";

const INDENT = 8;
const DEEPEST_INDENT = 3;

export function LaneNames({ block }: { block: Block }) {
  const labels = useLabels();
  return (
    <>
      {block.lanes.map(({ top, lead }, lane) => (
        <span key={lane} class="overview-lane" style={{ top: `${top}px`, height: `${lead}px` }}>
          {labels.lane[at(LANES, lane)]}
        </span>
      ))}
    </>
  );
}

/** The top of each context lane's scale. Until all history is loaded, a higher peak may lie in the rest. */
export function Peaks({ blocks, whole }: { blocks: Block[]; whole: boolean }) {
  const labels = useLabels();
  const sign = whole ? "" : AT_LEAST;
  return (
    <>
      {blocks.map(({ agent, track, context }) => {
        const peak = context ? peakOf(track) : 0;
        if (!context || peak === 0) return null;
        return (
          <div
            key={agent}
            class="overview-peak"
            style={{ top: `${context.y}px` }}
            title={labels.largest(sign + formatCount(peak))}
          >
            {blocks.length === 1 && <div>{labels.contextSize}</div>}
            {labels.peak} <b>{sign + formatCompact(peak)}</b>
          </div>
        );
      })}
    </>
  );
}

interface Props {
  agents: AgentInfo[];
  blocks: Block[];
  /** The agent that the ledger shows. */
  shown: string;
  onAgent(agent: string): void;
}

/** A band behind each agent's lanes, with its name at the left. */
export function AgentNames({ agents, blocks, shown, onAgent }: Props) {
  const { mainAgent } = useCommonLabels();
  return (
    <>
      {agents.map((agent, i) => {
        const { top, height, context } = at(blocks, i);
        const name = agentName(agent, mainAgent);
        const indent = Math.max(0, Math.min(agent.depth, DEEPEST_INDENT) - 1) * INDENT;
        return (
          <div key={agent.id} class="overview-agent" style={{ top: `${top}px`, height: `${height}px` }}>
            <button
              type="button"
              class="overview-name"
              title={name}
              aria-current={agent.id === shown}
              data-child={agent.parent !== null}
              style={{
                "--indent": `${indent}px`,
                paddingBottom: `${context ? top + height - context.y : 0}px`,
              }}
              onClick={() => onAgent(agent.id)}
            >
              <span>{name}</span>
            </button>
          </div>
        );
      })}
    </>
  );
}
