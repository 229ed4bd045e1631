import { counted, formatCount } from "../common/format";
import { defineLabels } from "../common/settings";

/** What a report says about itself. The Export menu says the same about masking. */
export const useSharingLabels = defineLabels(
  {
    masked: (count: number) => `${count ? counted(count, "value") : "No values"} masked.`,
    stillSensitive: "Free text may still be sensitive.",
    unredacted: "Redaction was off: nothing is masked.",
    about: "About this report",
    part: (records: number, all: number) =>
      records === all
        ? `All ${counted(all, "record")}`
        : `${formatCount(records)} of ${counted(all, "record")}`,
    ofSession: " of session ",
    marks: (first: number, last: number) => `Records ${formatCount(first)}–${formatCount(last)}`,
    matching: (query: string) => `Matching “${query}”`,
    picked: (count: number) => `${formatCount(count)} chosen`,
    noKinds: "No kinds",
    noActions: "No actions",
    empty: "This report is empty",
    emptiedBy: (all: number) => `These filters left nothing of the session’s ${counted(all, "record")}:`,
    printed: (records: number, all: number) =>
      `Printed: ${formatCount(records)} of the report’s ${counted(all, "record")}`,
  },
  {
    masked: (count) => (count ? `已遮盖 ${formatCount(count)} 个值。` : "没有值被遮盖。"),
    stillSensitive: "自由文本仍可能含有敏感信息。",
    unredacted: "脱敏已关闭：未遮盖任何内容。",
    about: "关于本报告",
    part: (records, all) =>
      records === all
        ? `全部 ${formatCount(all)} 条记录`
        : `${formatCount(all)} 条记录中的 ${formatCount(records)} 条`,
    ofSession: "，来自会话 ",
    marks: (first, last) => `第 ${formatCount(first)}–${formatCount(last)} 条记录`,
    matching: (query) => `匹配“${query}”`,
    picked: (count) => `选定 ${formatCount(count)} 项`,
    noKinds: "未选任何类型",
    noActions: "未选任何操作",
    empty: "本报告为空",
    emptiedBy: (all) => `以下筛选条件排除了会话的全部 ${formatCount(all)} 条记录：`,
    printed: (records, all) => `已打印本报告 ${formatCount(all)} 条记录中的 ${formatCount(records)} 条`,
  },
);
