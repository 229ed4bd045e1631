import { useKernelPhrase } from "../../common/kernelPhrases";
import { Marked } from "../../common/Marked";
import type { Availability, Failure } from "../../source/protocol";
import { useEntity } from "../entity";
import { useLabels } from "../labels";
import { Action } from "./Action";
import { NotRecorded } from "./Facts";

/** A call to the kernel that was rejected. */
export function CallError({ message, onRetry }: { message: string; onRetry(): void }) {
  return (
    <p class="inspector-notice" data-tone="danger" role="alert">
      {useKernelPhrase()(message)} <Action onClick={onRetry}>{useLabels().retry}</Action>
    </p>
  );
}

/** A failure that the log recorded. */
export function FailureNotice({ failure }: { failure: Failure | null }) {
  const { query } = useEntity();
  if (!failure) return null;
  const { code, http_status, message } = failure;
  const codes = [code, http_status !== null && `HTTP ${http_status}`].filter(Boolean).join(" · ");
  if (!codes && !message) return null;
  return (
    <p class="inspector-notice" data-tone="danger">
      {codes && (
        <strong class="mono">
          <Marked text={codes} query={query} />{" "}
        </strong>
      )}
      {message && <Marked text={message} query={query} />}
    </p>
  );
}

/** Says why something that should be here is not. */
export function Absence({ state }: { state: Availability }) {
  const labels = useLabels();
  if (state === "not_loaded") return <LoadAllNotice text={labels.notLoaded} />;
  return state === "unavailable" ? (
    <span class="inspector-absent">{labels.unavailable}</span>
  ) : (
    <NotRecorded />
  );
}

/** Says that a report leaves something out, and names the option that would keep it. */
export function LeftOutNotice({ text, option }: { text: string; option: string }) {
  const [before, after] = useLabels().includeWith;
  return (
    <p class="inspector-notice">
      {text} {before}
      <code class="mono">{option}=True</code>
      {after}
    </p>
  );
}

export function LoadAllNotice({ text }: { text: string }) {
  const { onLoadAll } = useEntity();
  return (
    <p class="inspector-notice">
      {text} <Action onClick={onLoadAll}>{useLabels().loadAll}</Action>
    </p>
  );
}
