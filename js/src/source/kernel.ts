import type { AnyModel } from "@anywidget/types";
import type { Calls, Progress, UpdateCall } from "./protocol";
import type { DataSource, Op, Published } from "./source";

const PATIENCE_MS = 1500;
// The last is the session browser's.
const CHOICES = [
  "update",
  "reveal",
  "focus",
  "reveal_prompt",
  "step",
  "lift",
  "back",
  "show",
  "annotate",
  "open",
];

/** What the kernel sends unasked, each as JSON text. */
export type Pushed = Partial<Record<"frame" | "strips" | "findings" | "notes", string>>;

export type Incoming =
  | { id: string; json: string }
  | { id: string; error: string }
  | { progress: Progress | null }
  | { pushed: Pushed }
  | { roll_call: true }
  | { bundle: string }
  | { carried: Incoming; view: string };

interface Waiting {
  resolve(json: string): void;
  reject(error: Error): void;
}

function parsed(pushed: Pushed): Partial<Published> {
  return Object.fromEntries(Object.entries(pushed).map(([name, json]) => [name, JSON.parse(json)]));
}

/** A view in a Python kernel: frames arrive unasked, and all else as answers to calls. */
export class KernelSource implements DataSource {
  current: Published;
  private readonly listeners = new Set<() => void>();
  private readonly waiting = new Map<string, Waiting>();
  // Every copy of a view on the page hears every answer.
  private readonly name = Math.random().toString(36).slice(2);
  private calls = 0;
  private latestSearch: unknown;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private readonly handlers = {
    "msg:custom": (message: Incoming) => this.receive(message),
    // Jupyter's word that the kernel was restarted, shut down or disconnected.
    comm_live_update: () => {
      this.publish({ link: "gone" });
      this.watch();
    },
  };

  /** `pushed` has all that arrived before the view was drawn. */
  constructor(
    private readonly model: AnyModel,
    pushed: Pushed,
  ) {
    const rest = { strips: [], findings: null, progress: null, link: "ready" };
    this.current = { ...rest, ...parsed(pushed) } as Published;
    for (const [event, handler] of Object.entries(this.handlers)) model.on(event, handler);
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async call<O extends Op>(op: O, args: Calls[O][0]): Promise<Calls[O][1]> {
    if (op === "update" && "query" in (args as UpdateCall).change) this.latestSearch = args;
    const id = `${this.name}:${this.calls++}`;
    const json = await new Promise<string>((resolve, reject) => {
      this.waiting.set(id, { resolve, reject });
      if (this.waiting.size === 1) this.watch();
      // It throws once the comm is closed. Outside, that would leave a promise that nobody awaits.
      this.model.send({ id, op, args });
    });
    const answer = JSON.parse(json);
    // A long search goes on for as long as it is asked for, so the next query cancels it.
    if (op === "update" && answer === "unfinished")
      return args === this.latestSearch ? this.call(op, args) : answer;
    if (CHOICES.includes(op)) {
      // marimo re-runs the cells that depend on a view only when the browser writes a trait.
      this.model.set("_last_choice", id);
      this.model.save_changes();
    }
    return answer;
  }

  close(): void {
    clearTimeout(this.timer);
    this.listeners.clear();
    for (const [event, handler] of Object.entries(this.handlers)) this.model.off(event, handler);
  }

  private receive(message: Incoming): void {
    if ("pushed" in message) {
      // It may come from a thread, and so says nothing of whether calls are answered.
      this.publish(parsed(message.pushed));
      return;
    }
    if ("progress" in message) {
      this.publish({ progress: message.progress });
    } else {
      if (!("id" in message) || !message.id.startsWith(`${this.name}:`)) return;
      const waiting = this.waiting.get(message.id);
      this.waiting.delete(message.id);
      if ("error" in message) waiting?.reject(new Error(message.error));
      else waiting?.resolve(message.json);
    }
    if (this.current.link !== "ready") this.publish({ link: "ready" });
    this.watch();
  }

  private watch(): void {
    clearTimeout(this.timer);
    if (!this.waiting.size) return;
    this.timer = setTimeout(() => this.losePatience(), PATIENCE_MS);
  }

  private losePatience(): void {
    if (this.current.link === "ready") this.publish({ link: "busy" });
    if (this.current.link !== "gone") return;
    for (const { reject } of this.waiting.values()) reject(new Error("The kernel did not answer."));
    this.waiting.clear();
  }

  private publish(change: Partial<Published>): void {
    this.current = { ...this.current, ...change };
    for (const listener of this.listeners) listener();
  }
}
