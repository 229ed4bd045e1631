import { counted, formatCount } from "../common/format";
import { defineLabels } from "../common/settings";

export const useLabels = defineLabels(
  {
    comparison: "Comparison",
    steps: "Steps",
    totals: "Totals",
    run: (name: string) => `Run ${name}`,
    measure: {
      cost_usd: "Cost",
      wall_ms: "Wall time",
      requests: "Requests",
      tool_calls: "Tool calls",
      tool_errors: "Errors",
      input_tokens: "Input tokens",
      output_tokens: "Output tokens",
    },
    change: { same: "same", changed: "changed", only_a: "only in a", only_b: "only in b" },
    step: (step: number) => `Step ${formatCount(step)}`,
    partAt: (step: number) => `The runs part at ${step ? `step ${formatCount(step)}` : "the first step"}`,
    partHere: "The runs part here",
    sameCalls: "The runs made the same calls",
    noCalls: "Neither run called a tool",
    difference: (place: number, count: number) =>
      place ? `Difference ${formatCount(place)} of ${formatCount(count)}` : counted(count, "difference"),
    previous: "Previous difference (P)",
    next: "Next difference (N)",
    other: (names: string) => `other ${names}`,
    arguments: "arguments",
    spent: (input: string, output: string, cost: string) =>
      `Input tokens: ${input}. Output tokens: ${output}. Cost: ${cost}. Open the reply (R).`,
    abandoned: (count: number) => `${counted(count, "abandoned call")} left out`,
    problems: (count: number) => `${counted(count, "problem")} in the log`,
  },
  {
    comparison: "对比",
    steps: "步骤",
    totals: "合计",
    run: (name) => `运行 ${name}`,
    measure: {
      cost_usd: "费用",
      wall_ms: "总时长",
      requests: "请求",
      tool_calls: "工具调用",
      tool_errors: "错误",
      input_tokens: "输入词元",
      output_tokens: "输出词元",
    },
    change: { same: "相同", changed: "有变化", only_a: "仅在 a 中", only_b: "仅在 b 中" },
    step: (step) => `步骤 ${formatCount(step)}`,
    partAt: (step) =>
      step ? `两次运行从步骤 ${formatCount(step)} 起出现分歧` : "两次运行从第一步起就有分歧",
    partHere: "从这里开始分歧",
    sameCalls: "两次运行的调用相同",
    noCalls: "两次运行都没有调用工具",
    difference: (place, count) =>
      place ? `差异 ${formatCount(place)} / ${formatCount(count)}` : `${formatCount(count)} 处差异`,
    previous: "上一处差异 (P)",
    next: "下一处差异 (N)",
    other: (names) => `${names} 不同`,
    arguments: "参数",
    spent: (input, output, cost) => `输入词元：${input}。输出词元：${output}。费用：${cost}。打开回复 (R)。`,
    abandoned: (count) => `未列出 ${formatCount(count)} 个已放弃的调用`,
    problems: (count) => `日志有 ${formatCount(count)} 个问题`,
  },
);
