import { useBranchLabels } from "../common/branchLabels";
import { agentName } from "../common/format";
import { Icon } from "../common/Icon";
import { KindTag } from "../common/KindTag";
import { useCommonLabels } from "../common/labels";
import { StatusMark } from "../common/StatusMark";
import type { Detail, Link } from "../source/protocol";
import { useInputLabels } from "./input/labels";
import { useLabels } from "./labels";
import { useRecordName } from "./parts/names";

/** Its first group is enough to tell runs apart, and leaves the line room. */
const UUID = /^([\da-f]{8})(-[\da-f]{4}){3}-[\da-f]{12}$/i;

interface Props {
  detail: Detail | null;
  isExcerpt: boolean;
  onClose(): void;
  onOpenInput(request: string): void;
  children?: preact.ComponentChildren;
}

export function Heading({ detail, isExcerpt, onClose, onOpenInput, children }: Props) {
  const common = useCommonLabels();
  return (
    <div class="inspector-heading">
      {detail && <Title detail={detail} />}
      <div class="inspector-tools">
        {children}
        <button type="button" class="button" aria-label={common.close} title={common.close} onClick={onClose}>
          <Icon name="close" />
        </button>
      </div>
      {detail && (
        <div class="inspector-subheading">
          <Place detail={detail} />
          {detail.kind !== "request" && (
            <InputLink request={detail.links.request} isExcerpt={isExcerpt} onOpen={onOpenInput} />
          )}
        </div>
      )}
    </div>
  );
}

function Title({ detail }: { detail: Detail }) {
  const own = useRecordName(detail);
  const name = detail.kind === "request" && detail.request ? `#${detail.request.number}` : own;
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

interface InputLinkProps {
  request: Link | null;
  isExcerpt: boolean;
  onOpen(request: string): void;
}

function InputLink({ request, isExcerpt, onOpen }: InputLinkProps) {
  const labels = useInputLabels();
  return request ? (
    <button type="button" class="link" onClick={() => onOpen(request.key)}>
      {labels.modelInput}
      <Icon name="right" />
    </button>
  ) : (
    <span class="inspector-absent">{isExcerpt ? labels.notInReport : labels.notLinked}</span>
  );
}

function Place({ detail }: { detail: Detail }) {
  const labels = useLabels();
  const common = useCommonLabels();
  const branches = useBranchLabels();
  const { agent, branch, run, turn, step, seq } = detail;
  const parts = [
    agent.parent !== null && agentName(agent, common.mainAgent),
    branch !== null && branches.name(branch),
    run !== null && labels.runOf(run.replace(UUID, "$1")),
    turn !== null && common.turn(turn),
    step !== null && labels.stepOf(step),
    seq !== null && labels.seqOf(seq),
    detail.inherited && labels.inherited,
  ];
  return (
    <p class="inspector-place" title={run === null ? undefined : labels.runOf(run)}>
      {parts.filter(Boolean).join(" · ")}
    </p>
  );
}
