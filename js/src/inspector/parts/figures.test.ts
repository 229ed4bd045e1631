import { expect, test } from "vitest";
import { NO_USAGE, request } from "../testing";
import { formatShare, placeWithin, tokenFigures, tokensPerSecond } from "./figures";

test("the cache is part of the input, and reasoning is part of the output", () => {
  const prompt = { input_tokens: 100, cache_read_tokens: 60, cache_write_tokens: 30 };
  const figures = tokenFigures({ ...prompt, output_tokens: 20, reasoning_tokens: 5 });
  expect(figures).toMatchObject({ fresh: 10, hitRate: 0.6, total: 120 });
});

test("nothing is derived from what was not recorded", () => {
  expect(tokenFigures({ ...NO_USAGE, input_tokens: 100 })).toMatchObject({
    fresh: null,
    hitRate: null,
    total: null,
  });
  expect(tokensPerSecond(request({ decode_ms: 0, usage: { ...NO_USAGE, output_tokens: 5 } }))).toBeNull();
  expect(placeWithin({ start: 0, end: 1 }, { start: 0, end: null })).toBeNull();
});

test("a part is placed by its share of the whole", () => {
  expect(placeWithin({ start: 15, end: 25 }, { start: 10, end: 30 })).toEqual({ offset: 0.25, length: 0.5 });
});

test("only none and all read as 0% and 100%", () => {
  expect([0, 0.00001, 0.5, 0.99999, 1].map(formatShare)).toEqual(["0%", "0.1%", "50.0%", "99.9%", "100%"]);
});
