/** Details and a mounted Inspector for the tests. */
import { render } from "preact";
import { act } from "preact/test-utils";
import { SettingsContext } from "../common/settings";
import type {
  Call,
  CallSummary,
  Comparison,
  Detail,
  Input,
  InputPart,
  Link,
  Links,
  Message,
  Piece,
  Prompt,
  RequestCost,
  RequestFacts,
  Text,
} from "../source/protocol";
import type { DataSource } from "../source/source";
import { Inspector } from "./Inspector";

export function text(whole: string, path = "text", limit = 32_000): Text {
  return { text: whole.slice(0, limit), chars: whole.length, clipped: whole.length > limit, path };
}

export function link(key: string, fields: Partial<Link> = {}): Link {
  return {
    key,
    kind: "tool",
    number: null,
    name: null,
    preview: key,
    status: "ok",
    summary: null,
    ...fields,
  };
}

export function links(fields: Partial<Links> = {}): Links {
  const none = { request: null, parent: null, result: null, prompt_change: null, prompt: null };
  return { ...none, children: [], spawned: null, spawned_by: null, ...fields };
}

export function entity(kind: Detail["kind"], fields: Partial<Detail> = {}): Detail {
  return {
    ...{ key: kind, kind, name: null, status: "ok", inherited: false, branch: null },
    agent: { id: "main", label: null, parent: null, depth: 0, unknown: [] },
    ...{ run: null, turn: null, step: null, seq: null, start: null, end: null, took_ms: null, timing: null },
    ...{ failure: null, message: null, call: null, request: null, prompt: null, replaced: null },
    ...{ images: [], other: null, state: null, links: links(), raw: text('[{"type":"some/event"}]', "raw") },
    ...fields,
  };
}

export function message(fields: Partial<Message> = {}): Message {
  const origin = { producer: null, provider: null, model: null };
  return { ...origin, text: null, reasoning: null, stop_reason: null, calls: [], ...fields };
}

export function summary(fields: Partial<CallSummary> = {}): CallSummary {
  return {
    subject: "",
    path: null,
    extent: [],
    outcome: [],
    result: "",
    wait_ms: null,
    is_prose: false,
    ...fields,
  };
}

export function piece(role: Piece["role"], fields: Partial<Piece> = {}): Piece {
  return { role, text: null, label: null, language: "", first_line: null, items: [], ...fields };
}

export function call(fields: Partial<Call> = {}): Call {
  return {
    ...{ call_id: null, arguments: null, result: null, meta: null, process_start: null, process_end: null },
    ...{ pieces: [piece("arguments"), piece("result")], exit_code: null },
    ...{ wait_ms: null, progress: null, schema: null, schema_state: "unavailable" },
    ...fields,
  };
}

export const NO_USAGE = {
  input_tokens: null,
  cache_read_tokens: null,
  cache_write_tokens: null,
  output_tokens: null,
  reasoning_tokens: null,
};

const NO_COST: RequestCost = {
  ...{ usd: null, fresh_input: null, cache_read: null, cache_write: null, output: null },
  ...{ web_search: null, usd_estimate: null, source: null, gap: null },
};

export function request(fields: Partial<RequestFacts> = {}): RequestFacts {
  return {
    ...{ number: 1, purpose: "generate", provider: null, model: null, stop_reason: null },
    ...{ ttft_ms: null, decode_ms: null, usage: NO_USAGE, cumulative: NO_USAGE, attempts: [] },
    ...{ output_estimate: null, cumulative_output_estimate: null, cost: NO_COST },
    ...{ options: null, options_state: "unavailable" },
    ...fields,
  };
}

export function prompt(fields: Partial<Prompt> = {}): Prompt {
  return {
    ...{
      system: null,
      system_state: "recorded",
      tools: [],
      tools_state: "recorded",
      previous_state: "recorded",
    },
    ...{ system_diff: null, tools_diff: null, tools_added: [], tools_removed: [], tools_changed: [] },
    ...fields,
  };
}

export function part(kind: InputPart["part"], fields: Partial<InputPart> = {}): InputPart {
  return {
    role: "user",
    part: kind,
    name: null,
    preview: kind,
    chars: 9,
    key: null,
    is_new: false,
    ...fields,
  };
}

export function comparison(fields: Partial<Comparison> = {}): Comparison {
  return {
    ...{ request: link("earlier", { kind: "request", number: 1 }), attempt: null, dropped: 0 },
    ...{ system_changed: false, tools_changed: false, first: { place: "none", index: null } },
    ...fields,
  };
}

export function input(fields: Partial<Input> = {}): Input {
  return {
    ...{ fidelity: "rebuilt", missing: [], attempt: 1, distinct_attempts: [1] },
    system: [{ source: null, slot: null, text: text("Be brief.", "system") }],
    ...{ has_sources: false, tools: [], parts: [], previous: null },
    ...fields,
  };
}

interface Pending {
  op: string;
  args: unknown;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

/** Mounts an Inspector whose calls wait in `pending` until the test settles them. */
export function mount(selected: string, { lang = "en" as "en" | "zh", query = "", whole = true } = {}) {
  const root = document.createElement("div");
  document.body.replaceChildren(root);
  const pending: Pending[] = [];
  const events: string[] = [];
  const source = {
    current: { frame: { history: { whole } } },
    call: (op: string, args: unknown) =>
      new Promise((resolve, reject) => pending.push({ op, args, resolve, reject })),
  } as unknown as DataSource;
  const props = { selected, revision: 0, query };

  function update(change: Partial<typeof props>) {
    Object.assign(props, change);
    act(() =>
      render(
        <SettingsContext.Provider value={{ lang, tz: "UTC", dark: false }}>
          <Inspector
            {...props}
            source={source}
            onOpen={(key) => events.push(`open ${key}`)}
            onClose={() => events.push("close")}
            onLoadAll={() => events.push("load all")}
          />
        </SettingsContext.Provider>,
        root,
      ),
    );
  }

  async function settle(how: (oldest: Pending) => void) {
    const oldest = pending.shift();
    if (!oldest) throw new Error("No call is waiting");
    await act(async () => {
      how(oldest);
      // Lets the chain of promises behind the call run to its end.
      for (let link = 0; link < 10; link++) await Promise.resolve();
    });
  }

  function button(name: string): HTMLButtonElement {
    const found = [...root.querySelectorAll("button")].find((candidate) =>
      (candidate.getAttribute("aria-label") ?? candidate.textContent)?.includes(name),
    );
    if (!found) throw new Error(`No button named ${name}`);
    return found;
  }

  const all = (selector: string) => [...root.querySelectorAll(selector)].map((found) => found.textContent);
  update({});
  return {
    ...{ root, pending, events, update, button, all },
    answer: (value: unknown) => settle(({ resolve }) => resolve(value)),
    reject: (cause: string) => settle(({ reject }) => reject(new Error(cause))),
    click: (name: string) => act(() => button(name).click()),
    tab: () => all('[role="tab"][aria-selected="true"]')[0],
    panel: () => all('[role="tabpanel"]')[0],
  };
}

export async function open(detail: Detail, options?: Parameters<typeof mount>[1]) {
  const view = mount(detail.key, options);
  await view.answer(detail);
  return view;
}
