import type { Phrase, Word } from "../source/protocol";
import { AT_LEAST, formatCount } from "./format";
import { defineLabels } from "./settings";

type Words = Record<Word, string | ((phrase: Phrase) => string)>;

const count = ({ number, is_lower_bound }: Phrase) => (is_lower_bound ? AT_LEAST : "") + formatCount(number);
const counting = (one: string, many: string) => (phrase: Phrase) =>
  `${count(phrase)} ${phrase.number === 1 ? one : many}`;

const FIGURES = {
  lines: ({ number, of }: Phrase) => `${number}–${of}`,
  added: (phrase: Phrase) => `+${count(phrase)}`,
  removed: (phrase: Phrase) => `−${count(phrase)}`,
};

/** `_export/call_text.py` has the same English. */
export const useCallLabels = defineLabels(
  {
    within: "in",
    waited: "waited",
    waitedForApproval: (time: string) => `Waited ${time} for approval`,
    words: {
      ...FIGURES,
      created: "new",
      deleted: "deleted",
      more: (phrase) => `and ${count(phrase)} more`,
      exit: ({ number }) => `exit ${number}`,
      failed: counting("failed", "failed"),
      passed: counting("passed", "passed"),
      tests_failed: "tests failed",
      tests_passed: "tests passed",
      matches: counting("match", "matches"),
      files: counting("file", "files"),
      results: counting("result", "results"),
      items: counting("item", "items"),
      done: ({ number, of }) => `${number} of ${of} done`,
      pending: "pending",
      in_progress: "in progress",
      completed: "completed",
      approved: "approved",
      rejected: "rejected",
      interrupted: "interrupted",
      skipped: "skipped",
      background: "in the background",
      empty: "no output",
    } as Words,
  },
  {
    within: "位于",
    waited: "等待",
    waitedForApproval: (time) => `等待批准 ${time}`,
    words: {
      ...FIGURES,
      created: "新建",
      deleted: "已删除",
      more: (phrase) => `及另外 ${count(phrase)} 个`,
      exit: ({ number }) => `退出码 ${number}`,
      failed: (phrase) => `${count(phrase)} 个失败`,
      passed: (phrase) => `${count(phrase)} 个通过`,
      tests_failed: "测试失败",
      tests_passed: "测试通过",
      matches: (phrase) => `${count(phrase)} 处匹配`,
      files: (phrase) => `${count(phrase)} 个文件`,
      results: (phrase) => `${count(phrase)} 条结果`,
      items: (phrase) => `${count(phrase)} 项`,
      done: ({ number, of }) => `已完成 ${number} / ${of}`,
      pending: "待办",
      in_progress: "进行中",
      completed: "已完成",
      approved: "已批准",
      rejected: "已拒绝",
      interrupted: "已中断",
      skipped: "已跳过",
      background: "在后台运行",
      empty: "无输出",
    },
  },
);
