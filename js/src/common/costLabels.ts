import { counted, formatCount } from "./format";
import { defineLabels } from "./settings";

const requests = (count: number) => counted(count, "request");

export const useCostLabels = defineLabels(
  {
    cost: "Cost",
    estimate: "An estimate, without subscriptions, discounts or fees for a provider's own tools.",
    unknown: "price unknown",
    partly: "partly priced",
    loaded: "for the loaded part",
    loadedNote: "Earlier history is not loaded, and its cost is not in this figure.",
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
    lowerBound: "A token count is missing or not final, so this is a lower bound.",
  },
  {
    cost: "费用",
    estimate: "估算值，不含订阅、折扣及服务商自带工具的费用。",
    unknown: "价格未知",
    partly: "仅部分计价",
    loaded: "仅已加载部分",
    loadedNote: "更早的历史尚未加载，其费用未计入。",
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
    lowerBound: "token 计数缺失或并非最终值，因此这是下限。",
  },
);
