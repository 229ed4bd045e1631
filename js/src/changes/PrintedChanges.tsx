import type { Frame, Touch } from "../source/protocol";
import { Entry } from "./Entry";
import { FileName, NodeName } from "./FileName";
import { filesOf } from "./files";
import { useChangesLabels } from "./labels";
import { Summary } from "./Summary";
import { filesIn, rowsOf, treeOf } from "./tree";
import { type Diff, idOf } from "./useDiffs";

interface Props {
  frame: Frame;
  touches: Touch[];
  hiddenEdits: number;
  edits: (Diff & { touch: Touch })[];
}

/** The whole tree, and then every diff of every file. */
export function PrintedChanges({ frame, touches, hiddenEdits, edits }: Props) {
  const labels = useChangesLabels();
  const changed = filesOf(touches).filter(({ kind }) => kind !== "read");
  const diffs = new Map(edits.map((edit) => [idOf(edit.touch), edit]));
  const tree = treeOf(changed);
  return (
    <div class="changes-printed">
      <Summary files={changed} />
      <p class="muted">
        {labels.shell} {hiddenEdits > 0 && labels.byOtherAgents(hiddenEdits)}
      </p>
      {rowsOf(tree).map(({ node, depth }) => (
        <div key={node.id} class="changes-node" style={{ "--depth": depth }}>
          <NodeName node={node} />
        </div>
      ))}
      {filesIn(tree).map((file) => (
        <div key={file.path}>
          <div class="changes-heading">
            <FileName file={file} />
          </div>
          {file.touches.map((touch, index) => (
            <Entry key={index} touch={touch} diff={diffs.get(idOf(touch))} frame={frame} />
          ))}
        </div>
      ))}
    </div>
  );
}
