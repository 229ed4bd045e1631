import { expect, test } from "vitest";
import { nameAmong } from "./TurnEnd";
import { partsOf } from "./thinking";

test("a changed file is named by as little as tells it apart", () => {
  const files = ["a/cart/index.ts", "a/tax/index.ts", "a/rate.py", "index.ts"];
  expect(files.map((file) => nameAmong(file, files))).toEqual([
    "cart/index.ts",
    "tax/index.ts",
    "rate.py",
    "index.ts",
  ]);
});

test("tags at a reply's start hold its reasoning, and elsewhere are text", () => {
  const split = (text: string) => {
    const parts = partsOf({
      text: { text, chars: text.length, clipped: false, path: "text" },
      reasoning: null,
    });
    return [parts.reasoning?.text, parts.text?.text];
  };
  expect(split("<think>\nHm.\n</think>\nYes.")).toEqual(["Hm.", "Yes."]);
  expect(split("<thinking>Hm.</thinking>")).toEqual(["Hm.", undefined]);
  expect(split("Write <think>a</think>.")).toEqual([undefined, "Write <think>a</think>."]);
});
