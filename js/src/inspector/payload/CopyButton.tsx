import { useEffect, useState } from "preact/hooks";
import { Icon } from "../../common/Icon";
import { useLabels } from "../labels";
import { copyText } from "./clipboard";

const OUTCOME_SHOWN_MS = 2000;

export function CopyButton({ what, read }: { what: string; read(): Promise<string> }) {
  const labels = useLabels();
  const [outcome, setOutcome] = useState<"copied" | "copyFailed" | null>(null);

  useEffect(() => {
    if (outcome === null) return;
    const timer = setTimeout(() => setOutcome(null), OUTCOME_SHOWN_MS);
    return () => clearTimeout(timer);
  }, [outcome]);

  function copy() {
    read()
      .then(copyText)
      .then(
        () => setOutcome("copied"),
        () => setOutcome("copyFailed"),
      );
  }

  return (
    <>
      <span class="inspector-note" aria-live="polite">
        {outcome && labels[outcome]}
      </span>
      <button
        type="button"
        class="button"
        aria-label={labels.copy(what)}
        title={labels.copy(what)}
        onClick={copy}
      >
        <Icon name={outcome === "copied" ? "check" : "copy"} />
      </button>
    </>
  );
}
