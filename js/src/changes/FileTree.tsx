import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { at } from "../common/lists";
import { useVirtualRows, VirtualRows } from "../common/VirtualRows";
import { NodeName } from "./FileName";
import { useChangesLabels } from "./labels";
import { type Node, rowsOf } from "./tree";
import { treeKey } from "./treeKeys";

const ROW_PX = 26;

interface Props {
  tree: Node[];
  /** The file whose diffs are shown. */
  chosen: string;
  scroller: RefObject<HTMLDivElement | null>;
  /** "move" is an arrow key that passes over the file. */
  onChoose(path: string, how: "move" | "click" | "enter"): void;
}

export function FileTree({ tree, chosen, scroller, onChoose }: Props) {
  const labels = useChangesLabels();
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const [cursorId, setCursorId] = useState(chosen);
  const list = useMemo(() => rowsOf(tree, folded), [tree, folded]);
  const found = useMemo(() => list.findIndex(({ node }) => node.id === cursorId), [list, cursorId]);
  const cursor = Math.max(0, found);
  const rows = useVirtualRows(scroller, { count: list.length, estimateSize: () => ROW_PX, overscan: 12 });

  useLayoutEffect(() => {
    setCursorId(chosen);
    const others = [...folded].filter((id) => !chosen.startsWith(id));
    if (others.length < folded.size) setFolded(new Set(others));
  }, [chosen]);
  useLayoutEffect(() => rows.scrollToIndex(cursor), [cursorId, found >= 0, rows.range !== null]);

  function act({ id, file }: Node, how: "move" | "click" | "enter"): void {
    setCursorId(id);
    if (file) onChoose(id, how);
    else if (how !== "move") {
      const next = new Set(folded);
      if (!next.delete(id)) next.add(id);
      setFolded(next);
    }
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { node } = at(list, cursor);
    const page = Math.max(1, Math.floor((scroller.current?.clientHeight ?? 0) / ROW_PX) - 1);
    const to = treeKey(event.key, list, cursor, folded.has(node.id), page);
    if (to === null) return;
    event.preventDefault();
    if (to === "use") act(node, "enter");
    else act(at(list, to).node, "move");
  }

  return (
    <div
      ref={scroller}
      class="changes-tree"
      role="tree"
      aria-label={labels.files}
      aria-activedescendant={rows.getVirtualIndexes().includes(cursor) ? `changes-${cursor}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <VirtualRows rows={rows}>
        {(index) => {
          const { node, depth, place, siblings } = at(list, index);
          return (
            // biome-ignore lint/a11y: the tree keeps the focus and takes the keys, since rows come and go
            <div
              id={`changes-${index}`}
              class="changes-node"
              role="treeitem"
              title={node.id}
              aria-level={depth + 1}
              aria-posinset={place}
              aria-setsize={siblings}
              aria-expanded={node.file ? undefined : !folded.has(node.id)}
              aria-selected={node.id === chosen}
              data-cursor={index === cursor || undefined}
              style={{ "--depth": depth }}
              onClick={() => act(node, "click")}
            >
              <NodeName node={node} />
            </div>
          );
        }}
      </VirtualRows>
    </div>
  );
}
