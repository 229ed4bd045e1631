import { expect, test } from "vitest";
import { type MarkdownElement, type MarkdownNode, parseMarkdown } from "./markdown";

const textOf = (nodes: MarkdownNode[]): string =>
  nodes.map((node) => (typeof node === "string" ? node : textOf(node.children))).join("");
const elementsOf = (nodes: MarkdownNode[]): MarkdownElement[] =>
  nodes.flatMap((node) => (typeof node === "string" ? [] : [node, ...elementsOf(node.children)]));
const tagsOf = (nodes: MarkdownNode[]) => elementsOf(nodes).map(({ tag }) => tag);

test("HTML stays visible text", () => {
  const source = "<system-reminder>careful</system-reminder> <img src=x onerror=alert(1)>";
  const nodes = parseMarkdown(source);
  expect([textOf(nodes), tagsOf(nodes)]).toEqual([source, ["p"]]);
});

test("an image is its description and its address, as text", () => {
  const nodes = parseMarkdown("![a cat](https://example.com/cat.png)");
  expect([textOf(nodes), tagsOf(nodes)]).toEqual(["a cat (https://example.com/cat.png)", ["p", "span"]]);
});

test("only web and mail addresses become links", () => {
  const nodes = parseMarkdown(
    "[a](https://example.com) [b](javascript:alert(1)) [c](src/说明.md) [d](//host)",
  );
  expect(elementsOf(nodes).filter(({ tag }) => tag === "a")).toMatchObject([
    { attributes: { href: "https://example.com", target: "_blank", rel: "noopener noreferrer" } },
  ]);
  expect(textOf(nodes)).toBe("a b (javascript:alert(1)) c (src/说明.md) d (//host)");
});

test("lists, code and tables keep their structure", () => {
  const nodes = parseMarkdown("3. `x`\n\n```\ny\n```\n\n|a|\n|-|\n|b|");
  expect(tagsOf(nodes).join(" ")).toBe("ol li code pre table thead tr th tbody tr td");
});

test("endless emphasis is flattened", () => {
  const nodes = parseMarkdown(`${"*".repeat(8000)}deep${"*".repeat(8000)}`);
  expect(textOf(nodes)).toBe("deep");
  expect(tagsOf(nodes).length).toBeLessThan(50);
});
