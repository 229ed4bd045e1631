import { useMemo, useState } from "preact/hooks";
import { formatCount } from "../../common/format";
import { Icon } from "../../common/Icon";
import { Marked, useHitPattern } from "../../common/Marked";
import { useEntity } from "../entity";
import { Paged } from "../parts/Paged";
import { childrenOf, isContainer, type JsonNode, nodeWithHit, previewOf, scalarOf } from "./json";
import { PlainText } from "./PlainText";

const LINES_OPEN_AT_FIRST = 160;
const LEVELS_OPEN_AT_FIRST = 6;
const LEVELS_OPEN_FOR_HIT = 20;
/** Deeper levels are not indented further, so that they keep room for their text. */
const LEVELS_INDENTED = 10;
const INLINE_STRING_CHARS = 200;

interface Props {
  source: string;
  node: JsonNode;
  depth: number;
  /** How many lines this node may open without being asked. */
  budget: number;
}

/** JSON as a tree, whose root needs no line of its own. */
export function JsonTree({ source, root }: { source: string; root: JsonNode }) {
  const nodes = useMemo(() => childrenOf(source, root), [source, root]);
  return (
    <div class="inspector-code json">
      {nodes.length === 0 ? (
        bracketsOf(root)
      ) : (
        <Children source={source} nodes={nodes} depth={0} budget={LINES_OPEN_AT_FIRST} />
      )}
    </div>
  );
}

function bracketsOf(node: JsonNode): string {
  return node.type === "array" ? "[]" : "{}";
}

function Children({ source, nodes, depth, budget }: Omit<Props, "node"> & { nodes: JsonNode[] }) {
  const pattern = useHitPattern(useEntity().query);
  // Only the way to the first hit is opened: a common word would open everything.
  const firstHit = useMemo(
    () => (depth < LEVELS_OPEN_FOR_HIT ? nodeWithHit(source, nodes, pattern) : -1),
    [source, nodes, pattern, depth],
  );
  const share = nodes.length < budget ? (budget - nodes.length) / nodes.filter(isContainer).length : 0;
  return (
    <Paged items={nodes} also={firstHit}>
      {(node, index) =>
        isContainer(node) ? (
          <Branch source={source} node={node} depth={depth} budget={share} leadsToHit={index === firstHit} />
        ) : (
          <Leaf source={source} node={node} />
        )
      }
    </Paged>
  );
}

function Branch({ source, node, depth, budget, leadsToHit }: Props & { leadsToHit: boolean }) {
  const nodes = useMemo(() => childrenOf(source, node), [source, node]);
  const { query } = useEntity();
  const [roomy] = useState(nodes.length <= budget && depth < LEVELS_OPEN_AT_FIRST);
  const [choice, setChoice] = useState<{ open: boolean; query: string } | null>(null);
  const isNewHit = leadsToHit && choice?.query !== query;
  const open = isNewHit || (choice?.open ?? roomy);
  const [opening, closing] = bracketsOf(node);
  if (nodes.length === 0) {
    return (
      <div class="json-leaf">
        <Key node={node} />
        <span class="muted">{bracketsOf(node)}</span>
      </div>
    );
  }
  return (
    <div>
      <button
        type="button"
        class="json-toggle"
        aria-expanded={open}
        onClick={() => setChoice({ open: !open, query })}
      >
        <Icon name={open ? "down" : "right"} />
        <span class="inspector-cut muted">
          <Key node={node} />
          {node.type === "array" && `(${formatCount(nodes.length)}) `}
          {!open && `${opening}${previewOf(source, nodes)}${closing}`}
        </span>
      </button>
      {open && (
        <div class={depth < LEVELS_INDENTED ? "json-children" : undefined}>
          <Children source={source} nodes={nodes} depth={depth + 1} budget={budget} />
        </div>
      )}
    </div>
  );
}

function Leaf({ source, node }: Pick<Props, "source" | "node">) {
  const { query } = useEntity();
  const text = useMemo(() => scalarOf(source, node), [source, node]);
  const isBlock = text.length > INLINE_STRING_CHARS || text.includes("\n") || text.includes("\x1b");
  return (
    <div class="json-leaf">
      <Key node={node} />
      {isBlock ? (
        <PlainText text={text} />
      ) : (
        <span class={`json-${node.type}`}>
          <Marked text={node.type === "string" ? `"${text}"` : text} query={query} />
        </span>
      )}
    </div>
  );
}

function Key({ node }: { node: JsonNode }) {
  const { query } = useEntity();
  return (
    <span class={typeof node.key === "string" ? "json-key" : "muted"}>
      <Marked text={`${node.key}: `} query={query} />
    </span>
  );
}
