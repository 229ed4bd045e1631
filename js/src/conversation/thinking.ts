import type { Passage, Text } from "../source/protocol";

const TAGGED = /^\s*<(think|thinking)>([\s\S]*?)<\/\1>\s*/;

/** Some models write their reasoning into the reply, between tags. */
export function partsOf({
  text,
  reasoning,
}: Pick<Passage, "text" | "reasoning">): Pick<Passage, "text" | "reasoning"> {
  const tagged = text && !text.clipped && !reasoning && TAGGED.exec(text.text);
  if (!tagged) return { text, reasoning };
  const part = (own = ""): Text | null => (own ? { ...text, text: own, chars: own.length } : null);
  return { text: part(text.text.slice(tagged[0].length)), reasoning: part(tagged[2]?.trim()) };
}
