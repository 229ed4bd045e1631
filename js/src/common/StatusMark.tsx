import type { Status } from "../source/protocol";
import { useCommonLabels } from "./labels";

/** Names any outcome but success, in a word and a shape as well as a colour. */
export function StatusMark({ status }: { status: Status }) {
  const labels = useCommonLabels();
  return status === "ok" ? null : (
    <span class="status" data-status={status}>
      {labels.status[status]}
    </span>
  );
}
