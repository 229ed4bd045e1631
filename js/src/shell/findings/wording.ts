import { useBounded } from "../../common/costLabels";
import { ABOUT } from "../../common/format";
import { useSettings } from "../../common/settings";
import type { FindingRow } from "../../source/protocol";
import { useFindingLabels } from "./labels";

interface Gist {
  headline: string;
  /** Whether the headline holds the count. */
  counts?: boolean;
  /** Beside the log's own words, or in their place. */
  remark?: string;
}

export function useWording(finding: FindingRow) {
  const labels = useFindingLabels();
  const { lang } = useSettings();
  const bounded = useBounded();
  const { kind, advice, name, subject, is_estimated, cost_is_lower_bound } = finding;

  function amounts(ms: number | null, usd: number | null, form: "least" | "words"): string {
    const time = ms && (is_estimated ? ABOUT : "") + labels.duration(ms);
    const cost = usd && bounded.dollars(usd, cost_is_lower_bound ? usd : null, ABOUT)[form];
    return [time, cost].filter(Boolean).join(" · ");
  }

  return {
    ...gistOf(finding, labels),
    quote: [kind === "reread_file" ? null : name, subject].filter(Boolean).join(" "),
    advice: advice[lang],
    stakes: amounts(finding.time_ms, finding.cost_usd, "words"),
    saving: amounts(finding.saving_ms, finding.saving_usd, "least"),
  };
}

function gistOf(finding: FindingRow, labels: ReturnType<typeof useFindingLabels>): Gist {
  const { count, tokens, subject, reason, idle_ms, usual_ms } = finding;
  switch (finding.kind) {
    case "repeated_failure":
      return { headline: labels.failed(count), counts: true };
    case "repeated_call":
      return { headline: labels.repeated(count), counts: true };
    case "failed_subtools":
      return { headline: labels.subtoolsFailed(count), counts: true };
    case "reread_file":
      return { headline: labels.reread(count), counts: true };
    case "retry_storm":
      return { headline: labels.storm(count), counts: true, remark: subject ? "" : labels.request };
    case "cache_miss": {
      const cause = idle_ms === null ? labels.reason[reason ?? ""] : labels.idle(labels.duration(idle_ms));
      return { headline: labels.lost(tokens ?? 0), remark: cause ?? labels.noReason };
    }
    case "oversized_result":
      return { headline: labels.returned(tokens ?? 0, count) };
    case "stall":
      if (subject === null)
        return { headline: labels.slowRequest, remark: tokens ? labels.wrote(tokens) : labels.request };
      return {
        headline: reason === "timeout" ? labels.timedOut : labels.slowCall,
        remark: usual_ms === null ? "" : labels.usual(labels.duration(usual_ms)),
      };
    case "unfinished_call":
      return { headline: labels.unfinished, remark: subject === null ? labels.request : "" };
    case "broken_tool":
      return { headline: labels.broken };
    case "hidden_test_failure":
      return { headline: labels.hidden };
    case "failing_tests":
      return { headline: labels.red };
    case "undone_edit":
      return { headline: labels.undone };
    case "same_correction":
      return { headline: reason === "unfixed" ? labels.unfixed : labels.corrected };
  }
}

/** One record can be the evidence of findings of several kinds. */
export function idOf({ kind, places }: FindingRow): string {
  return `${kind} ${places[0]?.key}`;
}
