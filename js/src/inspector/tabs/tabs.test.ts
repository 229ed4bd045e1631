import { expect, test } from "vitest";
import type { Attempt } from "../../source/protocol";
import {
  call,
  entity,
  link,
  links,
  message,
  NO_USAGE,
  open,
  prompt,
  request,
  summary,
  text,
} from "../testing";

const usage = { ...NO_USAGE, input_tokens: 1000, cache_read_tokens: 750, output_tokens: 40 };

test("a reply's summary has its text, reasoning, usage and calls together", async () => {
  const calls = [
    { name: "bash", arguments: null, link: link("ran", { name: "bash" }), summary: null },
    {
      name: "edit",
      arguments: text('{"file":"a.py"}', "calls.1"),
      link: null,
      summary: summary({ path: "a.py" }),
    },
  ];
  const view = await open(
    entity("assistant", {
      message: message({ text: text("**Done**"), reasoning: text("Hmm", "reasoning"), calls }),
      request: request({ usage }),
      links: links({ children: [link("ran", { name: "bash" })] }),
    }),
  );
  expect(view.all("strong")).toEqual(["Done"]);
  for (const part of ["Hmm", "Total1,040", "75.0% cached", "edit a.py not run", 'file: "a.py"']) {
    expect(view.panel()).toContain(part);
  }
  expect(view.all("button.inspector-link")).toHaveLength(1);
});

test("an unfinished reply says so, and its request does not call it a result", async () => {
  const reply = await open(
    entity("assistant", { status: "unfinished", message: message({ text: text("So") }) }),
  );
  expect(reply.panel()).toContain("This reply is unfinished");
  const result = link("reply", { status: "unfinished" });
  const asked = await open(entity("request", { request: request(), links: links({ result }) }));
  expect(asked.all(".inspector-related dt")).toEqual(["So far"]);
});

test("a message shows its source and its origin", async () => {
  const said = message({ text: text("**Done**"), provider: "acme", model: "m-1" });
  const view = await open(entity("assistant", { message: said, turn: 3 }));
  view.click("Source");
  expect(view.panel()).toContain("**Done**");
  view.click("Origin");
  expect(view.all("dl > div")).toEqual(
    expect.arrayContaining(["Producernot recorded", "Provideracme", "Modelm-1", "AgentMain agent", "Turn3"]),
  );
});

test("a schema is shown, unavailable, or waiting in history", async () => {
  const schema = { name: "bash", description: text("Runs it."), parameters: text('{"type":"object"}', "p") };
  const view = await open(entity("tool", { call: call({ schema, schema_state: "recorded" }) }));
  view.click("Schema");
  expect(view.panel()).toMatch(/Runs it\..*type: "object"/);
  view.update({ revision: 1 });
  await view.answer(entity("tool", { call: call() }));
  expect(view.panel()).toBe("Schemaunavailable");
  view.update({ revision: 2 });
  await view.answer(entity("tool", { call: call({ schema_state: "not_loaded" }) }));
  view.click("Load all");
  expect(view.events).toEqual(["load all"]);
});

test("usage is own and cumulative, invents no zero, and says when it covers only what is loaded", async () => {
  const facts = request({ usage, cumulative: { ...usage, input_tokens: 3000 } });
  const view = await open(entity("request", { request: facts }), { whole: false });
  view.click("Usage");
  expect(view.all("tbody td:nth-child(2)").join("|")).toBe(
    "1,000|250|750|not recorded|40|not recorded|1,040|75.0%",
  );
  expect(view.all('[data-rank="total"] td')).toEqual(["1,040", "3,040"]);
  expect(view.panel()).toContain("only the history that is loaded");
});

test("a request's timing has its phases in proportion and every attempt", async () => {
  const last: Attempt = {
    ...{ start: 2000, end: 4000, first_token: 3000, status: "ok" },
    ...{ failure: null, retry_delay_ms: null, discarded: null },
  };
  const failure = { code: "BUSY", message: "Service is busy", http_status: 503 };
  const first: Attempt = {
    ...last,
    status: "error",
    failure,
    retry_delay_ms: 500,
    discarded: text("Half a"),
  };
  const facts = request({ usage, ttft_ms: 3000, decode_ms: 1000, attempts: [first, last] });
  const view = await open(entity("request", { start: 0, end: 4000, request: facts }));
  view.click("Timing");
  const phases = [...view.root.querySelectorAll<HTMLElement>(".inspector-bar span")];
  expect(phases.map((phase) => phase.style.flexGrow)).toEqual(["3000", "1000"]);
  for (const part of ["40.0 tokens/s", "BUSY · HTTP 503 Service is busy", "Half a", "Back-off of 500 ms"]) {
    expect(view.panel()).toContain(part);
  }
});

test("a system row has its prompt, its tools and a signed diff", async () => {
  const change = prompt({
    system: text("Be brief."),
    tools: [{ name: "grep", description: null, parameters: text('{"required":["pattern"]}', "p") }],
    system_diff: text("--- a\n+++ b\n@@ -1,2 +1 @@\n--- rule\n-Be kind.\n+Be brief.\n", "diff"),
  });
  const view = await open(
    entity("system", { prompt: change, links: links({ request: link("its-request") }) }),
  );
  expect(view.panel()).toMatch(/its-request.*Be brief\./);
  view.click("Tools");
  view.click("grep");
  expect(view.panel()).toContain('"pattern"');
  view.click("Diff");
  expect(view.all("[data-change]")).toEqual(["−-- rule", "−Be kind.", "+Be brief."]);
  expect(view.panel()).toContain("Toolsunchanged");
});

test("tools that were only added are not called unchanged", async () => {
  const view = await open(entity("system", { prompt: prompt({ tools_added: ["grep"] }) }));
  view.click("Diff");
  expect(view.panel()).toBe("Tools addedgrepSystem promptunchanged");
});

test.each(["compaction", "context"] as const)("a %s lists what it replaced", async (kind) => {
  const view = await open(entity(kind, { replaced: { count: 2, tokens: null, links: [link("old")] } }));
  view.click("Replaced");
  expect(view.panel()).toContain("Messages replaced2Their tokensnot recorded");
  view.click("old");
  expect(view.events).toEqual(["open old"]);
});

test("unknown content is JSON, and images load once and say when they are missing", async () => {
  const image = { id: "a", name: "cat.png", media_type: null, width: null, height: null };
  const user = entity("user", {
    images: [image, { ...image, id: "b" }],
    other: text('[{"type":"hologram"}]'),
  });
  const view = await open(user);
  expect(view.panel()).toContain('type: "hologram"');
  await view.answer("data:image/png;base64,AAAA");
  await view.answer(null);
  view.update({ revision: 1 });
  await view.answer(structuredClone(user));
  expect(view.pending).toEqual([]);
  expect(view.root.querySelector("img")?.src).toBe("data:image/png;base64,AAAA");
  expect(view.panel()).toContain("This image is missing");
});

test("recorded state has a tab, and progress stands apart from the result", async () => {
  const ran = call({ result: text("done"), progress: text("1 of 2", "progress") });
  const view = await open(entity("tool", { call: ran, state: text('{"todos":3}', "state") }));
  view.click("Result");
  expect(view.all(".inspector-section")).toEqual(["Resultdone", "Output while running1 of 2"]);
  view.click("State");
  expect(view.all(".json-leaf")).toEqual(["todos: 3"]);
});

test("only a system row's name is translated", async () => {
  const child = link("child", { name: "tools" });
  const view = await open(entity("system", { name: "tools", links: links({ children: [child] }) }), {
    lang: "zh",
  });
  expect(view.all(".inspector-name, .inspector-link .mono")).toEqual(["工具", "tools "]);
});

test("a lower bound and an estimate have their signs, and no TTFT is made up", async () => {
  const facts = request({
    usage,
    cumulative: usage,
    output_estimate: 40,
    cumulative_output_estimate: 40,
  });
  const view = await open(entity("request", { request: facts, start: 0, end: 1500, timing: "estimated" }));
  for (const part of ["≈ 1.50 s estimated", "Input1,000", "≥ 40 no final count", "Total≥ 1,040"]) {
    expect(view.panel()).toContain(part);
  }
  view.click("Usage");
  expect(view.panel()).toMatch(/Output≥ 40≥ 40.*marks a lower bound/);
  view.click("Timing");
  expect(view.panel()).toContain("Duration≈ 1.500 sTTFTnot recorded");
});

test("a lower bound's count, sum, cost and speed have their estimates", async () => {
  const cost = { ...request().cost, usd: 0.02, usd_estimate: 0.05, output: 0.001, source: "prices" as const };
  const estimates = { output_estimate: 412, cumulative_output_estimate: 2040 };
  const facts = request({ usage, cumulative: usage, decode_ms: 2000, cost, ...estimates });
  const view = await open(entity("request", { request: facts }));
  expect(view.panel()).toMatch(/≥ 40 about 410.*≥ 1,040 about 1,410.*≥ \$0.0200 about \$0.0500/);
  view.click("Usage");
  expect(view.panel()).toMatch(/Output≥ 40 about 410≥ 40 about 2,000.*Output≥ \$0.0010 about \$0.0310/);
  view.click("Timing");
  expect(view.panel()).toContain("at least 20, about 210 tokens/s");
});

test("a call is not said to have succeeded where the log cannot tell", async () => {
  const detail = entity("tool", { call: call(), branch: 2 });
  const view = await open({ ...detail, agent: { ...detail.agent, unknown: ["tool_errors"] } });
  expect(view.panel()).toContain("Statusnot recorded");
  expect(view.all(".inspector-place")).toEqual(["Branch 2"]);
});
