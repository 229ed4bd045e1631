import { limbOf } from "./branches";
import type { Catalog } from "./catalog";
import { fromFragment, toFragment } from "./fragment";
import type { Layout } from "./layout";
import { toReportPositions, toSessionPositions, withinOf } from "./slice";
import { ALL_AGENTS, ALL_BRANCHES, type Chosen, LIVE_BRANCH, NO_FILTERS } from "./state";

const MESSAGES = {
  en: {
    unreadable: "This link's selection and filters could not be read, so the whole report is shown.",
    newer: "This link was made by a newer version of trajledger, so the whole report is shown.",
    absent: "This link names a record, an agent or a branch that is not in this report.",
  },
  zh: {
    unreadable: "无法读取此链接中的选择和筛选条件，已显示整份报告。",
    newer: "此链接由更新版本的 trajledger 生成，已显示整份报告。",
    absent: "此链接指向的记录、智能体或分支不在本报告中。",
  },
};

/** As much of a fragment as the report can show, and what to say about the rest. */
export function followLink(catalog: Catalog, fragment: string): [Chosen, string | null] {
  const { selected, agent, branch, show_context, mode, look } = catalog.index;
  const messages = MESSAGES[look.lang];
  const asked = fromFragment(fragment);
  if (asked === null || typeof asked === "string") {
    return [{ ...NO_FILTERS, selected, agent, branch, show_context, mode }, asked && messages[asked]];
  }
  const hasAgent = asked.agent === ALL_AGENTS || catalog.tracks.some(({ id }) => id === asked.agent);
  const hasBranch = [LIVE_BRANCH, ALL_BRANCHES].includes(asked.branch) || limbOf(catalog, asked.branch);
  const hasSelected = asked.selected === null || catalog.find(asked.selected) !== null;
  const chosen = {
    ...asked,
    position_range: toReportPositions(catalog, asked.position_range),
    agent: hasAgent ? asked.agent : agent,
    branch: hasBranch ? asked.branch : branch,
    selected: hasSelected ? asked.selected : null,
  };
  return [chosen, hasAgent && hasBranch && hasSelected ? null : messages.absent];
}

/** The fragment for what a reader has chosen, which `layout` shows. */
export function linkTo(chosen: Chosen, layout: Layout): string {
  const position_range = toSessionPositions(layout.catalog, chosen.position_range);
  return toFragment({ ...chosen, position_range }, withinOf(layout));
}
