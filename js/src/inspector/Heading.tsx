import { agentName } from "../common/format";
import { Icon } from "../common/Icon";
import { KindTag } from "../common/KindTag";
import { useCommonLabels } from "../common/labels";
import { StatusMark } from "../common/StatusMark";
import type { Detail } from "../source/protocol";
import { useLabels } from "./labels";

export function Heading({ detail, onClose }: { detail: Detail | null; onClose(): void }) {
  const common = useCommonLabels();
  return (
    <div class="inspector-heading">
      {detail && <Title detail={detail} />}
      <button type="button" class="button" aria-label={common.close} title={common.close} onClick={onClose}>
        <Icon name="close" />
      </button>
      {detail && <Place detail={detail} />}
    </div>
  );
}

function Title({ detail }: { detail: Detail }) {
  const name = detail.kind === "request" && detail.request ? `#${detail.request.number}` : detail.name;
  return (
    <h2>
      <KindTag kind={detail.kind} />{" "}
      {name !== null && (
        <span class="inspector-name" title={name}>
          {name}
        </span>
      )}{" "}
      <StatusMark status={detail.status} />
    </h2>
  );
}

function Place({ detail }: { detail: Detail }) {
  const labels = useLabels();
  const common = useCommonLabels();
  const { agent, run, turn, step, seq } = detail;
  const parts = [
    agent.parent !== null && agentName(agent, common.mainAgent),
    run !== null && labels.runOf(run),
    turn !== null && common.turn(turn),
    step !== null && labels.stepOf(step),
    seq !== null && labels.seqOf(seq),
    detail.inherited && labels.inherited,
  ];
  return <p class="inspector-place">{parts.filter(Boolean).join(" · ")}</p>;
}
