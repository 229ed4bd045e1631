import { useBranchLabels } from "../common/branchLabels";
import { Icon } from "../common/Icon";
import type { Fork, Side } from "../source/protocol";

/** Names the side that begins here, and leads to the others. */
export function ForkMark({ fork, onCross }: { fork: Fork; onCross(side: Side): void }) {
  const labels = useBranchLabels();
  const button = (side: Side, children: preact.ComponentChildren) => {
    const name = labels.goTo(labels.name(side.number));
    return (
      <button
        type="button"
        tabIndex={-1}
        title={`${labels.fork(fork.count)}\n${name}`}
        aria-label={name}
        onClick={(event) => {
          event.stopPropagation();
          onCross(side);
        }}
      >
        {children}
      </button>
    );
  };
  return (
    <span class="row-fork">
      {fork.count > 2 && button(fork.previous, <Icon name="left" />)}
      {button(
        fork.next,
        <>
          <Icon name="branch" />
          <span class="row-fork-name">{labels.name(fork.own.number)}</span>
          <span class="row-fork-place">{`${fork.place}/${fork.count}`}</span>
          <Icon name="right" />
        </>,
      )}
    </span>
  );
}
