import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { isFiltered } from "../common/filters";
import { agentName } from "../common/format";
import { useCommonLabels } from "../common/labels";
import type { Controls, Frame, Passage, Side, Text } from "../source/protocol";

/** What a passage needs of the view around it, on screen or on paper. */
export interface Reader extends Pick<Controls, "selected" | "query" | "branch"> {
  /** Of a sub-agent, where agents are mixed. */
  names: Map<string, string>;
  /** The filters leave only a part of each turn. */
  isPartial: boolean;
  /** The filters pick single records, so stretches start open. */
  showsLines: boolean;
  /** Undefined where the reader has not chosen. */
  isOpen(name: string): boolean | undefined;
  open(name: string, isOpen: boolean): void;
  extend(passage: Passage, side: "earlier" | "later"): void;
  select(key: string): void;
  /** Also scrolls to it. */
  reveal(key: string): void;
  /** Scrolls to the first search hit in a record. */
  showHit(key: string): void;
  cross(side: Side): void;
  unfoldInherited(agent: string): void;
  read(key: string, text: Text): Promise<string>;
}

export const ReaderContext = createContext<Reader | null>(null);

export function useReader(): Reader {
  return useContext(ReaderContext) as Reader;
}

/** The part of a reader that a frame decides. */
export function useViewOf({ controls, agents, report }: Frame) {
  const { mainAgent } = useCommonLabels();
  const { selected, query, branch, agent } = controls;
  const mixed = agent === "all" ? agents.filter(({ parent }) => parent !== null) : [];
  return {
    ...{ selected, query, branch },
    names: new Map(mixed.map((each) => [each.id, agentName(each, mainAgent)])),
    showsLines: !!query || controls.failures_only || controls.shown !== null,
    isPartial: isFiltered(controls) || (!!report && isFiltered(report.filters)),
  };
}
