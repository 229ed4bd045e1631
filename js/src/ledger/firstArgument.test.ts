import { expect, test } from "vitest";
import { firstArgument } from "./firstArgument";

test.each([
  ['{"command": "make migrate", "timeout": 5}', "make migrate", true],
  ['{"path":"a.py"}', "a.py", false],
  ['{ "command": "echo \\"a\\", b" }', 'echo \\"a\\", b', false],
  ['{"command":"a long one that is cut…', "a long one that is cut…", false],
])("%s is split, and loses nothing", (preview, text, hasOthers) => {
  const split = firstArgument(preview);
  expect(split).toMatchObject({ text, hasOthers });
  expect(`${split?.before}${split?.text}${split?.after}`).toBe(preview);
});

test.each(['{"limit": 5, "path": "a"}', '{"path": ""}', '{"argv": ["ls"]}', "{}", "ls -l"])(
  "%s stays whole",
  (preview) => expect(firstArgument(preview)).toBeNull(),
);
