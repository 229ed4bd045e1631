import { expect, test, vi } from "vitest";
import { fetchExport } from "./download";

const ORDER = { format: "markdown" as const, also: [] };

function kernel(onPart = () => {}) {
  const call = vi.fn(async (op: string, { offset }: { offset: number }) => {
    if (op === "export") return { file_name: "a.md", bytes: 5, masked: 0 };
    if (op === "export_end") return null;
    onPart();
    return btoa("hello".slice(offset, offset + 2));
  });
  return { call, ops: () => call.mock.calls.map(([op]) => op) };
}

test("the parts are joined, and the kernel's file is removed", async () => {
  const source = kernel();
  const result = await fetchExport(source, ORDER, new AbortController().signal, () => {});
  expect(await result?.content.text()).toBe("hello");
  expect(source.ops()).toEqual(["export", "export_part", "export_part", "export_part", "export_end"]);
});

test("cancelling tells the kernel at once, and fetches no more", async () => {
  const controller = new AbortController();
  const source = kernel(() => controller.abort());
  expect(await fetchExport(source, ORDER, controller.signal, () => {})).toBeNull();
  expect(source.ops()).toEqual(["export", "export_part", "export_end"]);
});
