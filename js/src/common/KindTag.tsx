import type { Kind } from "../source/protocol";
import { useCommonLabels } from "./labels";

export function KindTag({ kind }: { kind: Kind | "request" }) {
  return (
    <span class="tag" data-kind={kind}>
      {useCommonLabels().kind[kind]}
    </span>
  );
}
