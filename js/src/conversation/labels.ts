import { counted, formatCount } from "../common/format";
import { defineLabels } from "../common/settings";
import type { Action, InterventionKind } from "../source/protocol";

type Words = (count: number) => string;

const times = (count: number) => (count === 1 ? "once" : `${formatCount(count)} times`);

export const useConversationLabels = defineLabels(
  {
    conversation: "Conversation",
    /** `isNamed`: the words before have said that these are files. */
    files: {
      read: (count: number, isNamed: boolean) =>
        `read ${isNamed ? formatCount(count) : counted(count, "file")}`,
      edit: (count: number, isNamed: boolean) =>
        `edited ${isNamed ? formatCount(count) : counted(count, "file")}`,
    },
    calls: {
      read: (count) => counted(count, "read"),
      edit: (count) => counted(count, "edit"),
      shell: (count) => `ran ${counted(count, "command")}`,
      search: (count) => `searched ${times(count)}`,
      web: (count) => `used the web ${times(count)}`,
      agent: (count) => `delegated ${counted(count, "task")}`,
      plan: () => "updated the plan",
      ask: (count) => `asked ${counted(count, "question")}`,
      wait: (count) => `waited ${times(count)}`,
      finish: () => "finished",
      other: (count) => `made ${counted(count, "tool call")}`,
    } as Record<Action, Words>,
    cancelled: (count: number) => `${formatCount(count)} cancelled`,
    unfinished: (count: number) => `${formatCount(count)} unfinished`,
    comma: ", ",
    earlier: "Show earlier calls",
    later: "Show later calls",
    compacted: "Context compacted",
    steppedIn: {
      rejection: "Rejected",
      interrupt: "Interrupted",
      steer: "Steered",
      answer: "Answered",
    } as Record<InterventionKind, string>,
    changed: (count: number) => `${counted(count, "file")} changed`,
    moreFiles: (count: number) => `${formatCount(count)} more`,
    shownOnly: "for the records shown",
    newRecords: "New records",
  },
  {
    conversation: "对话",
    files: {
      read: (count) => `读取 ${formatCount(count)} 个文件`,
      edit: (count) => `修改 ${formatCount(count)} 个文件`,
    },
    calls: {
      read: (count) => `${formatCount(count)} 次读取`,
      edit: (count) => `${formatCount(count)} 次修改`,
      shell: (count) => `运行 ${formatCount(count)} 条命令`,
      search: (count) => `搜索 ${formatCount(count)} 次`,
      web: (count) => `访问网络 ${formatCount(count)} 次`,
      agent: (count) => `委派 ${formatCount(count)} 个任务`,
      plan: () => "更新计划",
      ask: (count) => `提问 ${formatCount(count)} 次`,
      wait: (count) => `等待 ${formatCount(count)} 次`,
      finish: () => "结束任务",
      other: (count) => `调用工具 ${formatCount(count)} 次`,
    },
    cancelled: (count) => `${formatCount(count)} 次已取消`,
    unfinished: (count) => `${formatCount(count)} 次未完成`,
    comma: "，",
    earlier: "显示更早的调用",
    later: "显示之后的调用",
    compacted: "上下文已压缩",
    steppedIn: { rejection: "用户拒绝", interrupt: "用户打断", steer: "用户插话", answer: "用户回答" },
    changed: (count) => `修改了 ${formatCount(count)} 个文件`,
    moreFiles: (count) => `另有 ${formatCount(count)} 个`,
    shownOnly: "仅限所示记录",
    newRecords: "新记录",
  },
);
