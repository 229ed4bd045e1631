import { defineLabels } from "../common/settings";

export const useExportLabels = defineLabels(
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
  },
);
