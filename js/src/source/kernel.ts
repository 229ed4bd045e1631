import type { AnyModel } from "@anywidget/types";
import type { Calls, Progress } from "./protocol";
import type { DataSource, Op, Published } from "./source";

const PATIENCE_MS = 1500;
const CHOICES: Op[] = ["update", "reveal", "focus", "reveal_prompt", "step"];

type Incoming = { id: string; json: string } | { id: string; error: string } | { progress: Progress | null };

interface Waiting {
  resolve(json: string): void;
  reject(error: Error): void;
}

/** A view in a Python kernel: frames arrive as traits, and all else as answers to calls. */
export class KernelSource implements DataSource {
  current: Published;
  private readonly listeners = new Set<() => void>();
  private readonly waiting = new Map<string, Waiting>();
  // Every copy of a view on the page hears every answer.
  private readonly name = Math.random().toString(36).slice(2);
  private calls = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private readonly handlers = {
    "change:_frame": () => this.publish({ frame: this.parsed("_frame") }),
    "change:_strips": () => this.publish({ strips: this.parsed("_strips") }),
    "change:_spec": () => this.publish({ spec: this.model.get("_spec") }),
    "change:_findings": () => this.publish({ findings: this.parsed("_findings") }),
    "msg:custom": (message: Incoming) => this.receive(message),
    // Jupyter's word that the kernel was restarted, shut down or disconnected.
    comm_live_update: () => {
      this.publish({ link: "gone" });
      this.watch();
    },
  };

  constructor(private readonly model: AnyModel) {
    this.current = {
      frame: this.parsed("_frame"),
      strips: this.parsed("_strips"),
      spec: model.get("_spec") || null,
      findings: this.parsed("_findings"),
      progress: null,
      link: "ready",
    };
    for (const [event, handler] of Object.entries(this.handlers)) model.on(event, handler);
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async call<O extends Op>(op: O, args: Calls[O][0]): Promise<Calls[O][1]> {
    const id = `${this.name}:${this.calls++}`;
    const json = await new Promise<string>((resolve, reject) => {
      this.waiting.set(id, { resolve, reject });
      if (this.waiting.size === 1) this.watch();
      // It throws once the comm is closed. Outside, that would leave a promise that nobody awaits.
      this.model.send({ id, op, args });
    });
    if (CHOICES.includes(op)) {
      // marimo re-runs the cells that depend on a view only when the browser writes a trait.
      this.model.set("_last_choice", id);
      this.model.save_changes();
    }
    return JSON.parse(json);
  }

  close(): void {
    clearTimeout(this.timer);
    this.listeners.clear();
    for (const [event, handler] of Object.entries(this.handlers)) this.model.off(event, handler);
  }

  private parsed<T>(trait: string): T {
    return JSON.parse(this.model.get(trait));
  }

  private receive(message: Incoming): void {
    if ("progress" in message) {
      this.publish({ progress: message.progress });
    } else {
      if (!message.id.startsWith(`${this.name}:`)) return;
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
