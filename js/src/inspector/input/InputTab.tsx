import { useState } from "preact/hooks";
import { useCommonLabels } from "../../common/labels";
import type { Detail } from "../../source/protocol";
import { useEntity } from "../entity";
import { CallError, LeftOutNotice, LoadAllNotice } from "../parts/Notices";
import { useInputLabels } from "./labels";
import { Provenance } from "./Provenance";
import { Reader } from "./Reader";
import { useInput } from "./useInput";

/** What the model was given for a request. */
export function InputTab({ detail }: { detail: Detail }) {
  const labels = useInputLabels();
  const common = useCommonLabels();
  const { history, report } = useEntity().source.current.frame;
  const [attempt, setAttempt] = useState<number | null>(null);
  const { answer, error, retry } = useInput(detail, attempt);
  const failure = error !== null && <CallError message={error} onRetry={retry} />;
  if (report && !report.has_inputs) return <LeftOutNotice text={labels.leftOut} option="include_inputs" />;
  if (!answer) return failure || <p class="inspector-loading input-waiting">{common.loading}</p>;
  if (!answer.value) {
    if (failure) return failure;
    return history.whole ? (
      <p class="inspector-notice">{labels.notKept}</p>
    ) : (
      <LoadAllNotice text={labels.needsHistory} />
    );
  }
  return (
    <div class="input">
      {failure}
      <Provenance input={answer.value} spawner={detail.links.spawned_by} onAttempt={setAttempt} />
      <Reader key={answer.subject} input={answer.value} />
    </div>
  );
}
