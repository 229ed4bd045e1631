import { ABOUT, formatDollars, formatDuration } from "../../common/format";
import type { FindingRow } from "../../source/protocol";
import type { useFindingLabels } from "./labels";

export interface Wording {
  headline: string;
  /** The log's own words: the call, or the error. Otherwise `remark` stands in its place. */
  quote?: string;
  remark?: string;
}

export function wordingOf(finding: FindingRow, labels: ReturnType<typeof useFindingLabels>): Wording {
  const { count, tokens, name, subject, reason, idle_ms } = finding;
  const quote = [name, subject].filter(Boolean).join(" ");
  const isRequest = subject === null;
  switch (finding.kind) {
    case "repeated_failure":
      return { headline: labels.failed(count), quote };
    case "repeated_call":
      return { headline: labels.repeated(count), quote };
    case "failed_subtools":
      return { headline: labels.subtoolsFailed(count), quote };
    case "cache_miss": {
      const cause = idle_ms === null ? labels.reason[reason ?? ""] : labels.idle(formatDuration(idle_ms));
      return { headline: labels.lost(tokens ?? 0), remark: cause ?? labels.noReason };
    }
    case "oversized_result":
      return { headline: labels.returned(tokens ?? 0), quote, remark: count ? labels.rereads(count) : "" };
    case "retry_storm":
      return { headline: labels.storm(count), quote, remark: labels.request };
    case "stall":
      return isRequest
        ? { headline: labels.slowRequest, remark: tokens ? labels.wrote(tokens) : labels.request }
        : { headline: labels.slowCalls(count), quote };
    case "unfinished_call":
      return { headline: labels.unfinished(count), quote, remark: isRequest ? labels.request : "" };
  }
}

export function stakesOf({ time_ms, is_estimated, cost_usd }: FindingRow): string[] {
  const sign = is_estimated ? ABOUT : "";
  const stakes = [time_ms && sign + formatDuration(time_ms), cost_usd && ABOUT + formatDollars(cost_usd)];
  return stakes.filter((stake) => typeof stake === "string");
}

/** One record can be the evidence of findings of several kinds. */
export function idOf({ kind, key }: FindingRow): string {
  return `${kind} ${key}`;
}
