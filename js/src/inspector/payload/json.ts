/**
 * Reads JSON one level at a time, as spans of its source. Unlike parsed values, spans keep big numbers,
 * the order of keys and repeated keys as written, and need no recursion however deep the nesting.
 */

import { hasHit } from "./hits";

export interface JsonNode {
  /** Its name in an object, or its index in an array. Null for the root. */
  key: string | number | null;
  type: "object" | "array" | "string" | "literal";
  start: number;
  end: number;
}

const TYPES: Record<string, JsonNode["type"]> = { "{": "object", "[": "array", '"': "string" };
const PREVIEW_CHARS = 120;

/** The root of a valid JSON object or array. Null for any other text. */
export function jsonRoot(source: string): JsonNode | null {
  if (!/^\s*[[{]/.test(source)) return null;
  try {
    JSON.parse(source);
  } catch {
    return null;
  }
  return nodeAt(source, skipSeparators(source, 0), null);
}

export function isContainer(node: JsonNode): boolean {
  return node.type === "object" || node.type === "array";
}

export function childrenOf(source: string, parent: JsonNode): JsonNode[] {
  const children: JsonNode[] = [];
  let at = skipSeparators(source, parent.start + 1);
  while (at < parent.end - 1) {
    let key: string | number = children.length;
    if (parent.type === "object") {
      const name = nodeAt(source, at, null);
      key = scalarOf(source, name);
      at = skipSeparators(source, name.end);
    }
    const child = nodeAt(source, at, key);
    children.push(child);
    at = skipSeparators(source, child.end);
  }
  return children;
}

/** A string's decoded text, or a number, boolean or null as written. */
export function scalarOf(source: string, node: JsonNode): string {
  const written = source.slice(node.start, node.end);
  return node.type === "string" ? JSON.parse(written) : written;
}

/** The index of the first node with a hit in its name or anywhere in its value, or -1. */
export function nodeWithHit(source: string, nodes: JsonNode[], pattern: RegExp | null): number {
  const textOf = (node: JsonNode) =>
    isContainer(node) ? source.slice(node.start, node.end) : scalarOf(source, node);
  const isNamed = ({ key }: JsonNode) => typeof key === "string" && hasHit(key, pattern);
  return pattern ? nodes.findIndex((node) => isNamed(node) || hasHit(textOf(node), pattern)) : -1;
}

/** One line that hints at a closed container's children. */
export function previewOf(source: string, children: JsonNode[]): string {
  let preview = "";
  for (const child of children) {
    if (preview.length > PREVIEW_CHARS) return `${preview}, …`;
    const name = typeof child.key === "string" ? `${child.key.slice(0, PREVIEW_CHARS)}: ` : "";
    preview += `${preview && ", "}${name}${hintOf(source, child)}`;
  }
  return preview;
}

function hintOf(source: string, node: JsonNode): string {
  if (isContainer(node)) return node.type === "array" ? "[…]" : "{…}";
  const text = scalarOf(source, node).slice(0, PREVIEW_CHARS);
  return node.type === "string" ? JSON.stringify(text) : text;
}

function nodeAt(source: string, start: number, key: JsonNode["key"]): JsonNode {
  const type = TYPES[source.charAt(start)] ?? "literal";
  const endOf = type === "string" ? stringEnd : type === "literal" ? literalEnd : containerEnd;
  return { key, type, start, end: endOf(source, start) };
}

function skipSeparators(source: string, start: number): number {
  let at = start;
  while (at < source.length && " \n\r\t,:".includes(source.charAt(at))) at++;
  return at;
}

function literalEnd(source: string, start: number): number {
  let at = start;
  while (!" \n\r\t,]}".includes(source.charAt(at))) at++;
  return at;
}

function stringEnd(source: string, start: number): number {
  let at = start + 1;
  while (source[at] !== '"') at += source[at] === "\\" ? 2 : 1;
  return at + 1;
}

function containerEnd(source: string, start: number): number {
  let at = start;
  let depth = 0;
  do {
    const char = source[at];
    if (char === "{" || char === "[") depth++;
    else if (char === "}" || char === "]") depth--;
    at = char === '"' ? stringEnd(source, at) : at + 1;
  } while (depth > 0);
  return at;
}
