import { counted, formatCount } from "../common/format";
import { defineLabels } from "../common/settings";

/** For exports, and for the reports that they make. */
export const useSharingLabels = defineLabels(
  {
    export: "Export",
    format: { html: "HTML report", markdown: "Markdown", ndjson: "NDJSON" },
    formatNote: {
      html: "What the filters leave, to explore offline",
      markdown: "What the filters leave, for an issue or a prompt",
      ndjson: "The whole session, with its source events",
    },
    exporting: (format: string) => `Exporting ${format}`,
    cancel: "Cancel",
    exported: "Exported",
    failed: (cause: string) => `The export failed. ${cause}`,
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
    picked: (count: number) => `${formatCount(count)} chosen in Python`,
  },
  {
    export: "导出",
    format: { html: "HTML 报告", markdown: "Markdown", ndjson: "NDJSON" },
    formatNote: {
      html: "筛选后的内容，可离线浏览",
      markdown: "筛选后的内容，用于 issue 或提示词",
      ndjson: "整个会话，含原始事件",
    },
    exporting: (format) => `正在导出 ${format}`,
    cancel: "取消",
    exported: "已导出",
    failed: (cause) => `导出失败。${cause}`,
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
    picked: (count) => `Python 选定 ${formatCount(count)} 项`,
  },
);
