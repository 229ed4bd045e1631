import type { ComparisonCalls } from "../source/protocol";

/** Puts a call to the kernel's `ComparisonAnswers`. Rejects with an Error whose message is fit to show. */
export type Ask = <O extends keyof ComparisonCalls>(
  op: O,
  args: ComparisonCalls[O][0],
) => Promise<ComparisonCalls[O][1]>;

export const SIDES = [0, 1] as const;
export const NAMES = ["a", "b"] as const;
