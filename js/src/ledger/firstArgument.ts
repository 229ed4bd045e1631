export interface FirstArgument {
  before: string;
  text: string;
  after: string;
  hasOthers: boolean;
}

const FIRST = /^(\{ ?"\w+": ?")((?:[^"\\]|\\.)+)(.*)$/;

/** Splits a preview of JSON around its first argument, where that is text such as a command or a path. */
export function firstArgument(preview: string): FirstArgument | null {
  const [, before, text, after = ""] = FIRST.exec(preview) ?? [];
  return before && text ? { before, text, after, hasOthers: after.startsWith('",') } : null;
}
