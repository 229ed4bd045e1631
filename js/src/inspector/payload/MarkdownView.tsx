import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { Marked } from "../../common/Marked";
import { useEntity } from "../entity";
import { useLabels } from "../labels";
import { type MarkdownNode, parseMarkdown } from "./markdown";
import { PlainText } from "./PlainText";

/** Markdown cannot be cut into slices, so more than this would block the page. */
export const LONGEST_RENDERED = 120_000;

export function MarkdownView({ text }: { text: string }) {
  const labels = useLabels();
  const { query } = useEntity();
  return text.length <= LONGEST_RENDERED ? (
    <Markdown text={text} query={query} />
  ) : (
    <>
      <p class="inspector-note">{labels.tooLongToRender}</p>
      <PlainText text={text} />
    </>
  );
}

export function Markdown({ text, query = "" }: { text: string; query?: string }) {
  return useMemo(
    () => <div class="markdown">{parseMarkdown(text).map((node) => draw(node, query))}</div>,
    [text, query],
  );
}

function draw(node: MarkdownNode, query: string): ComponentChildren {
  if (typeof node === "string") return <Marked text={node} query={query} />;
  // A wide table scrolls, so the keyboard must be able to reach it.
  const attributes = node.tag === "table" ? { tabIndex: 0 } : node.attributes;
  return h(
    node.tag,
    attributes,
    node.children.map((child) => draw(child, query)),
  );
}
