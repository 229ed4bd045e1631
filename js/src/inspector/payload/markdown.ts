import MarkdownIt, { type Token } from "markdown-it";

export type MarkdownNode = string | MarkdownElement;

export interface MarkdownElement {
  tag: string;
  attributes: Record<string, string | number>;
  children: MarkdownNode[];
}

/** Emphasis can nest without limit. Below this depth only the text is kept. */
const DEEPEST = 40;

const parser = new MarkdownIt({ html: false, breaks: true });
// Addresses are judged in `opened`. Those that are refused there stay readable as text.
parser.validateLink = () => true;

/** Markdown as a tree of harmless elements: no HTML, no images, and links only to the web and mail. */
export function parseMarkdown(text: string): MarkdownNode[] {
  const root = element("div");
  const open = [root];
  const tokens = parser
    .parse(text, {})
    .flatMap((token) => (token.type === "inline" && token.children) || token);
  for (const token of tokens) {
    if (token.hidden) continue;
    const parent = open.at(-1) ?? root;
    if (token.nesting === 0) {
      parent.children.push(leaf(token));
    } else if (token.nesting === -1) {
      const address = open.pop()?.attributes["data-address"];
      if (address) open.at(-1)?.children.push(` (${address})`);
    } else if (open.length > DEEPEST) {
      open.push({ ...element("span"), children: parent.children });
    } else {
      const child = opened(token);
      parent.children.push(child);
      open.push(child);
    }
  }
  return root.children;
}

function element(
  tag: string,
  attributes: MarkdownElement["attributes"] = {},
  ...children: MarkdownNode[]
): MarkdownElement {
  return { tag, attributes, children };
}

function opened(token: Token): MarkdownElement {
  if (token.tag === "a") {
    const href = String(token.attrGet("href") ?? "");
    return /^(https?:\/\/|mailto:)/i.test(href)
      ? element("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" })
      : element("span", { "data-address": parser.normalizeLinkText(href) });
  }
  // Besides links, only ordered lists (start) and table cells (alignment) carry attributes.
  return element(token.tag, Object.fromEntries(token.attrs ?? []));
}

function leaf(token: Token): MarkdownNode {
  switch (token.type) {
    case "fence":
    case "code_block":
      return element("pre", {}, token.content.replace(/\n$/, ""));
    case "code_inline":
      return element("code", {}, token.content);
    case "softbreak":
    case "hardbreak":
    case "hr":
      return element(token.tag);
    case "image":
      return element(
        "span",
        { class: "markdown-image" },
        `${token.content} (${token.attrGet("src")})`.trim(),
      );
    default:
      return token.content;
  }
}
