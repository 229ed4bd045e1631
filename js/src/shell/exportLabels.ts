import { counted, formatCount } from "../common/format";
import { defineLabels } from "../common/settings";

export const useExportLabels = defineLabels(
  {
    export: "Export",
    format: { html: "HTML report", markdown: "Markdown", ndjson: "NDJSON" },
    formatNote: {
      html: "To explore offline",
      markdown: "For an issue or a prompt",
      ndjson: "With the source events",
    },
    scope: { view: "What the filters leave", session: "The whole session" },
    records: (count: number, all: number) =>
      count === all ? counted(all, "record") : `${formatCount(count)} of ${counted(all, "record")}`,
    counting: "Counting…",
    masked: (count: number, kinds: string[]) =>
      count ? `${counted(count, "value")} masked: ${kinds.join(", ")}` : "No values masked",
    kind: {
      password: (count: number) => counted(count, "password"),
      key: (count: number) => (count === 1 ? "1 key or token" : `${formatCount(count)} keys or tokens`),
      private_key: (count: number) => counted(count, "private key"),
      pattern: (count: number) => `${formatCount(count)} by your patterns`,
      home_folder: (count: number) => counted(count, "home folder"),
      email: (count: number) => `${formatCount(count)} e-mail ${count === 1 ? "address" : "addresses"}`,
    },
    also: { home_folder: "Mask home folders", email: "Mask e-mail addresses" },
    wasPartlyLoaded: (percent: string) =>
      `Only the last ${percent} of the log was loaded. An export also holds the earlier history.`,
    exporting: (format: string) => `Exporting ${format}`,
    cancel: "Cancel",
    exported: "Exported",
    failed: (cause: string) => `The export failed. ${cause}`,
  },
  {
    export: "导出",
    format: { html: "HTML 报告", markdown: "Markdown", ndjson: "NDJSON" },
    formatNote: {
      html: "可离线浏览",
      markdown: "用于 issue 或提示词",
      ndjson: "含原始事件",
    },
    scope: { view: "筛选后的内容", session: "整个会话" },
    records: (count, all) =>
      count === all
        ? `${formatCount(all)} 条记录`
        : `${formatCount(all)} 条记录中的 ${formatCount(count)} 条`,
    counting: "正在统计…",
    masked: (count, kinds) =>
      count ? `遮盖 ${formatCount(count)} 个值：${kinds.join("、")}` : "没有值被遮盖",
    kind: {
      password: (count) => `${formatCount(count)} 个密码`,
      key: (count) => `${formatCount(count)} 个密钥或令牌`,
      private_key: (count) => `${formatCount(count)} 个私钥`,
      pattern: (count) => `${formatCount(count)} 个自定义匹配`,
      home_folder: (count) => `${formatCount(count)} 个主目录`,
      email: (count) => `${formatCount(count)} 个邮箱地址`,
    },
    also: { home_folder: "遮盖主目录", email: "遮盖邮箱地址" },
    wasPartlyLoaded: (percent) => `此前只加载了日志的最后 ${percent}。导出还会包含更早的历史。`,
    exporting: (format) => `正在导出 ${format}`,
    cancel: "取消",
    exported: "已导出",
    failed: (cause) => `导出失败。${cause}`,
  },
);
