import { formatCount } from "./format";
import { defineLabels } from "./settings";

export const useBranchLabels = defineLabels(
  {
    branch: "Branch",
    /** The live branch has no number. */
    name: (number: number | null) => (number === null ? "Live branch" : `Branch ${number}`),
    all: "All branches",
    abandoned: "Abandoned",
    leftBehind: "On a branch that a rewind left behind",
    fork: (count: number) => `A rewind: ${formatCount(count)} branches part here`,
    goTo: (name: string) => `Go to ${name}`,
    elsewhere: "on other branches",
    elsewhereNote: "These totals leave out the other branches. Session totals count them.",
    leftOut: "Left out: ",
    showAll: "Show all branches",
    hitsElsewhere: (count: number) =>
      count === 1 ? "1 match is on another branch." : `${formatCount(count)} matches are on other branches.`,
  },
  {
    branch: "分支",
    name: (number) => (number === null ? "当前分支" : `分支 ${number}`),
    all: "全部分支",
    abandoned: "已放弃",
    leftBehind: "位于回退后放弃的分支上",
    fork: (count) => `回退：${formatCount(count)} 个分支在此分开`,
    goTo: (name) => `转到${name}`,
    elsewhere: "在其他分支上",
    elsewhereNote: "此处的合计不含其他分支；会话合计包含它们。",
    leftOut: "未包含：",
    showAll: "显示全部分支",
    hitsElsewhere: (count) => `${formatCount(count)} 条匹配在其他分支上。`,
  },
);
