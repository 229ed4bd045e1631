/** The kernel's own phrases are data, and so in English: what an input lacks, problems, and errors. */

import table from "./kernelPhrases.zh.json";
import { defineLabels } from "./settings";

// Longer texts are a log's or a library's.
const LONGEST = 400;

/** `{}` stands for any text. The first entry that fits is taken. */
function inChinese(phrase: string): string {
  if (phrase.length > LONGEST) return phrase;
  for (const [english, chinese] of Object.entries(table)) {
    const parts = english.split("{}");
    if (!parts.every((part) => phrase.includes(part))) continue;
    const source = parts.map((part) => part.replace(/[.()+]/g, "\\$&")).join("(.+?)");
    const values = new RegExp(`^${source}$`, "s").exec(phrase)?.slice(1);
    if (values) return chinese.replaceAll("{}", () => inChinese(values.shift() ?? ""));
  }
  return phrase;
}

export const useKernelPhrase = defineLabels((phrase: string) => phrase, inChinese);
