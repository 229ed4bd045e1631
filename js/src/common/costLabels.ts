import { AT_LEAST, counted, formatCount, formatDollars } from "./format";
import { defineLabels } from "./settings";

const requests = (count: number) => counted(count, "request");

export const useCostLabels = defineLabels(
  {
    cost: "Cost",
    about: (figure: string) => `about ${figure}`,
    atLeast: (figure: string) => `at least ${figure}`,
    aside: (words: string) => ` (${words})`,
    estimate: "An estimate, without subscriptions or discounts.",
    unknown: "price unknown",
    partly: "partly priced",
    loaded: "for the loaded part",
    loadedNote: "Earlier history is not loaded, and its cost is not in this figure.",
    filtered: "filtered",
    thisBranch: "this branch only",
    session: "whole session",
    sessionNote: "Of all agents and branches, with no filter.",
    thisAgent: "this agent only",
    oneAgent: "Other agents are not included.",
    comma: ", ",
    advice: "Pass prices= to session.view().",
    withoutPrice: (count: number) => `No price is known for ${requests(count)}.`,
    withoutUsage: (count: number) => `The log has no usage for ${requests(count)}.`,
    lowerBounds: (count: number) => `The cost of ${requests(count)} is a lower bound.`,
    source: { prices: "your prices", recorded: "recorded", "genai-prices": "list price" },
    sourceNote: {
      prices: "Estimated from the prices given to this view.",
      recorded: "The log recorded the total. Any parts are split as list prices would split it.",
      "genai-prices": "Estimated from the list prices of genai-prices, at the time of the request.",
    },
    noPrice: "No price is known for this model.",
    lowerBound: "A count is missing or not final, or a surcharge has no price, so this is a lower bound.",
    webSearch: "Web search",
    reported: "log's own total",
    reportedNote: "The log's own total for the whole session is higher than its requests add up to:",
    reportedCause: "It may count calls that it does not list, or use other prices.",
    sumKind: {
      sum: "run totals",
      "partial sum": "totals of part of the run",
      estimate: "agent's own estimate",
    },
    sumNote: "The log has these figures only for the run as a whole, so a filter cannot split them.",
    guessed: "The agent counted these itself, and may have left out tool definitions, calls and reasoning.",
    inputTokens: "input tokens",
    outputTokens: "output tokens",
  },
  {
    cost: "费用",
    about: (figure) => `约 ${figure}`,
    atLeast: (figure) => `至少 ${figure}`,
    aside: (words) => `（${words}）`,
    estimate: "估算值，不含订阅及折扣。",
    unknown: "价格未知",
    partly: "仅部分计价",
    loaded: "仅已加载部分",
    loadedNote: "更早的历史尚未加载，其费用未计入。",
    filtered: "已筛选",
    thisBranch: "仅此分支",
    session: "整个会话",
    sessionNote: "含全部智能体与分支，未经筛选。",
    thisAgent: "仅此智能体",
    oneAgent: "不含其他智能体。",
    comma: "，",
    advice: "可向 session.view() 传入 prices=。",
    withoutPrice: (count) => `${formatCount(count)} 个请求没有已知价格。`,
    withoutUsage: (count) => `日志缺少 ${formatCount(count)} 个请求的用量。`,
    lowerBounds: (count) => `${formatCount(count)} 个请求的费用为下限。`,
    source: { prices: "自定价格", recorded: "日志记录", "genai-prices": "公开标价" },
    sourceNote: {
      prices: "按传给此视图的价格估算。",
      recorded: "合计由日志记录，各部分按公开标价的比例拆分。",
      "genai-prices": "按 genai-prices 在请求时刻的公开标价估算。",
    },
    noPrice: "此模型没有已知价格。",
    lowerBound: "计数缺失或并非最终值，或附加费用没有已知价格，因此这是下限。",
    webSearch: "网页搜索",
    reported: "日志自报合计",
    reportedNote: "日志为整个会话记录的合计高于各请求之和：",
    reportedCause: "其中可能含有未列出的调用，或采用了其他价格。",
    sumKind: { sum: "整次运行合计", "partial sum": "部分运行的合计", estimate: "智能体自行估计" },
    sumNote: "日志只记录了整次运行的这些数字，因此无法按筛选条件拆分。",
    guessed: "由智能体自行统计，可能未计入工具定义、调用和推理。",
    inputTokens: "输入词元",
    outputTokens: "输出词元",
  },
);

/** A figure that may be a lower bound. For one that is not, `least`, `brief` and `words` are alike. */
export interface Bounded {
  /** "≥ 8" */
  least: string;
  /** "about 410", or null where that would repeat the figure. */
  about: string | null;
  /** "≥ 8 (about 410)", where room is short. */
  brief: string;
  /** "at least 8, about 410", where there is room, and for titles and accessible names. */
  words: string;
}

type Format = (value: number) => string;

/** What the estimate adds is good for two digits. */
function rough(count: number, estimate: number): number {
  if (estimate <= count) return estimate;
  const step = 10 ** Math.max(Math.floor(Math.log10(estimate - count)) - 1, 0);
  return Math.round(estimate / step) * step;
}

/** A value is a lower bound unless its estimate is null. It mirrors `_analysis/words.py`. */
export function useBounded() {
  const labels = useCostLabels();
  function bounded(value: number, estimate: number | null, format: Format, sign = ""): Bounded {
    const figure = format(value);
    const least = (estimate === null ? sign : AT_LEAST) + figure;
    if (estimate === null) return { least, about: null, brief: least, words: least };
    const about = estimate > value && format(estimate) !== figure ? labels.about(format(estimate)) : null;
    const words = labels.atLeast(figure) + (about ? labels.comma + about : "");
    return { least, about, brief: least + (about ? labels.aside(about) : ""), words };
  }
  return {
    /** `sign` goes before what is no lower bound. */
    count: (count: number, estimate: number | null, format: Format = formatCount, sign = "") =>
      bounded(count, estimate && rough(count, estimate), format, sign),
    dollars: (usd: number, estimate: number | null, sign = "", format: Format = formatDollars) =>
      bounded(usd, estimate, format, sign),
  };
}
