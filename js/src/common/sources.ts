/** Where the tokens of a prompt come from. */

import type { Source } from "../source/protocol";
import { defineLabels } from "./settings";

/** The order of a prompt's parts in the protocol. */
const SOURCES: Source[] = ["system", "user", "injected", "reply", "result", "summary", "unattributed"];

/** From the bottom of a stack up: what stays comes first, and what grows last. `sources.css` has the same. */
export const SOURCE_COLOURS = {
  system: "--system-bar",
  summary: "--model-wait-bar",
  injected: "--injected-bar",
  user: "--input-bar",
  reply: "--reply-bar",
  result: "--result-bar",
  unattributed: "--unplaced-bar",
} as const satisfies Record<Source, string>;

export const STACK = Object.keys(SOURCE_COLOURS) as Source[];

/** The sources that have tokens, in the order of a stack. */
export function stacked(parts: number[]): [Source, number][] {
  const all = STACK.map((source): [Source, number] => [source, parts[SOURCES.indexOf(source)] ?? 0]);
  return all.filter(([, tokens]) => tokens > 0);
}

export const useSourceLabels = defineLabels(
  {
    name: {
      system: "System and tools",
      summary: "Summaries",
      injected: "Injected",
      user: "User",
      reply: "Replies",
      result: "Tool results",
      unattributed: "Unattributed",
    },
    orUnloaded: "Unattributed, or not loaded",
    madeOf: (tokens: string) => `Prompt of ${tokens} tokens`,
    largest: "Largest items",
    estimates: "The total is recorded. Its parts are estimated from how the prompt grew.",
    unloaded: "Earlier history is not loaded, so its part of this prompt is unattributed.",
    leftOut: "Items that this report leaves out are not listed.",
    noSize: "The log does not record the size of this prompt.",
  },
  {
    name: {
      system: "系统与工具",
      summary: "摘要",
      injected: "注入内容",
      user: "用户",
      reply: "回复",
      result: "工具结果",
      unattributed: "来源不明",
    },
    orUnloaded: "来源不明或未加载",
    madeOf: (tokens) => `提示词共 ${tokens} 个词元`,
    largest: "最大的条目",
    estimates: "总数来自日志，各部分由提示词的增长估算得出。",
    unloaded: "更早的历史尚未加载，其在此提示词中的部分计为来源不明。",
    leftOut: "本报告未包含的条目不予列出。",
    noSize: "日志未记录此提示词的大小。",
  },
);
