import { expect, test } from "vitest";
import { ROW_HEIGHT, TALLEST_SPACER } from "./geometry";
import { FakeView, HEIGHT } from "./testing";

const following = (end: number) => Object.assign(new FakeView(0, end), { follow: true }).open();
const partlyLoaded = (first: number, end: number) =>
  Object.assign(new FakeView(first, end), { whole: false }).open();

test("it is covered until it has a height, and then shows the tail without a fetch", () => {
  const view = new FakeView(0, 5000);
  view.become(0, 5000);
  expect(view.model.isPlaced).toBe(false);
  view.model.resized(HEIGHT, true);
  expect(view.model.isPlaced).toBe(true);
  expect(view.keys()).not.toContain(undefined);
  expect(view.keys().at(-1)).toBe("4999");
});

test("top, middle and bottom of a million rows are reached by the scrollbar", async () => {
  const view = await new FakeView(0, 1_000_000).open();
  expect(view.model.geometry.spacer).toBe(TALLEST_SPACER);
  for (const [share, key] of [
    [0, "0"],
    [0.5, "500000"],
    [1, "999999"],
  ] as const) {
    view.scroll(share * (TALLEST_SPACER - HEIGHT));
    await view.answer();
    expect(view.keys()).toContain(key);
  }
});

test("among a million rows the wheel moves by true pixels", async () => {
  const view = await new FakeView(0, 1_000_000).open();
  view.scroll(TALLEST_SPACER / 2);
  const { top } = view.model;
  for (let notch = 0; notch < 1000; notch++) view.scroll(view.model.scrollTop + 100);
  expect(view.model.top).toBe(top + 100_000);
});

test("wheeling meets no blank row while answers lag by five notches", async () => {
  const view = await new FakeView(0, 50_000).open();
  for (let notch = 1; notch <= 300; notch++) {
    view.scroll(view.model.scrollTop - 120);
    expect(view.keys()).not.toContain(undefined);
    if (notch % 5 === 0) await view.answer();
  }
  expect(view.asked.length).toBeLessThan(15);
});

test.each([
  ["with the viewport", true],
  ["with only the tail", false],
])("a page that comes %s moves no row", async (_, hasViewport) => {
  const view = await partlyLoaded(900_000, 905_000);
  view.scroll(45);
  await view.answer();
  const before = view.sight();
  view.whole = true;
  view.become(0, 905_000, hasViewport ? view.model.viewport() : undefined);
  expect(view.sight()).toEqual(before);
  await view.answer();
  expect(view.sight()).toEqual(before);
  expect([view.model.rows.total, view.model.unseen]).toEqual([905_000, 0]);
});

test("rows that do not fill the ledger stay put under a prepended page", async () => {
  const view = await partlyLoaded(1000, 1003);
  const before = view.sight();
  view.become(0, 1003, view.model.viewport());
  expect(view.sight().slice(-3)).toEqual(before);
});

test("it follows only from the bottom, and counts what it missed without the kernel's help", async () => {
  const view = await following(1000);
  view.become(0, 1010);
  expect(view.keys().at(-1)).toBe("1009");
  view.scroll(view.model.scrollTop - 200);
  const before = view.sight();
  view.become(0, 1015);
  view.become(0, 1510);
  expect([view.sight(), view.model.unseen]).toEqual([before, 500]);
  view.model.goToEnd();
  expect([view.keys().at(-1), view.model.unseen]).toEqual(["1509", 0]);
});

test("a frame that adds no row causes no scroll write and no fetch", async () => {
  const view = await following(1000);
  view.model.takeScrollWrite();
  const fetches = view.asked.length;
  view.become(0, 1000);
  expect([view.model.takeScrollWrite(), view.asked.length]).toEqual([null, fetches]);
});

test("lifting a filter leaves none of its rows behind", async () => {
  const view = await new FakeView(3000, 3020).open();
  view.refilter(0, 5000);
  view.scroll(0);
  expect(view.keys()).not.toContain("3000");
  await view.answer();
  expect(view.keys()[0]).toBe("0");
});

test("rows that an update moved out of sight are put right by one fetch", async () => {
  const view = await new FakeView(1000, 2000).open();
  view.scroll(0);
  await view.answer();
  view.become(500, 2000);
  view.model.goToEnd();
  view.scroll(10 * ROW_HEIGHT);
  await view.answer();
  const [first] = view.model.visible;
  expect(view.model.rows.at(first)?.key).toBe(String(500 + first));
});

test("a reopened output is scrolled back to its place", async () => {
  const view = await new FakeView(0, 1000).open();
  view.scroll(777);
  view.model.resized(HEIGHT, true);
  expect(view.model.takeScrollWrite()).toBe(777);
});

test("a failed fetch is shown, and repeated only on request", async () => {
  const view = await new FakeView(0, 5000).open();
  view.failure = "The log is gone";
  view.scroll(0);
  await view.answer();
  expect(view.model.error).toBe("The log is gone");
  view.failure = null;
  view.model.retry();
  await view.answer();
  expect([view.model.error, view.keys()[0]]).toEqual([null, "0"]);
});

test("the turn label is pinned once it scrolls out, until the next one pushes it away", async () => {
  const view = await new FakeView(0, 100).open();
  const pinnedAt = (pixels: number) => {
    view.scroll(view.model.lead + pixels);
    const { pinned } = view.model;
    return pinned && [pinned.row.turn, pinned.push];
  };
  expect([0, 5, 5 * ROW_HEIGHT, 9 * ROW_HEIGHT + 20, 10 * ROW_HEIGHT].map(pinnedAt)).toEqual([
    null,
    [0, 0],
    [0, 0],
    [0, 20],
    null,
  ]);
});

test.each(["0", "1234", "4950"])("it opens at the place %s, and gives that place back", async (place) => {
  const { model } = await new FakeView(0, 5000, place).open();
  expect([model.isPlaced, model.place]).toEqual([true, place]);
});

test("at the tail it has no place, and being told to scroll wins over one", async () => {
  const view = new FakeView(0, 5000, "1234");
  view.become(0, 5000);
  view.model.resized(HEIGHT, true);
  expect(view.model.isPlaced).toBe(false);
  view.refilter(0, 4000);
  await view.answer();
  expect([view.keys().at(-1), view.model.place]).toEqual(["3999", null]);
});

test("the cursor's row stays in sight when the ledger gets lower", async () => {
  const view = await new FakeView(0, 5000, "1234").open();
  view.model.cursor = 1245;
  view.model.resized(HEIGHT / 4, false);
  expect(view.keys()).toContain("1245");
});
