import { useCommonLabels } from "../common/labels";
import { CallError } from "../inspector/parts/Notices";
import { useLatestAnswer } from "../inspector/useLatestAnswer";
import type { Ask } from "./ask";
import css from "./compare.css";
import { useLabels } from "./labels";
import { Steps } from "./Steps";
import { Totals } from "./Totals";

/**
 * Two runs side by side. It fills a flex column, under `SettingsContext` and the shell's styles, and brings
 * its own. It shows one pair: give it another `key` for another.
 */
export function Compare({ ask }: { ask: Ask }) {
  const common = useCommonLabels();
  const { answer, error, retry } = useLatestAnswer({
    subject: "",
    version: 0,
    ask: () => ask("outline", null),
  });
  return (
    <section class="compare" aria-label={useLabels().comparison}>
      <style>{css}</style>
      {answer ? (
        <>
          <Totals outline={answer.value} />
          <Steps ask={ask} outline={answer.value} />
        </>
      ) : error !== null ? (
        <CallError message={error} onRetry={retry} />
      ) : (
        <p class="compare-loading" role="status">
          {common.loading}
        </p>
      )}
    </section>
  );
}
