import { patternOf } from "../common/pattern";
import type { Calls, ContextItem, Viewport } from "../source/protocol";
import type { DataSource, Op, Published } from "../source/source";
import type { Catalog } from "./catalog";
import { Chunks, type Parts } from "./chunks";
import { Contents, type Texts } from "./contents";
import { Controller } from "./controller";
import { INPUT_PATH, Inputs } from "./inputs";
import { notesOf } from "./notes";
import { Conversation } from "./passages";
import type { Chosen } from "./state";
import { keyOf, requestKeyOf, stripOf } from "./strips";
import { touchesOf } from "./touches";
import type { Windows } from "./windows";

const MOST_PROBLEMS = 1000;

type Answers = { [O in Op]?: (args: Calls[O][0]) => Calls[O][1] | Promise<Calls[O][1]> };

interface Job {
  work(): Promise<void>;
  viewport?: Viewport | null;
  /** It replaces the query, so a search before it need not finish. */
  bringsQuery?: boolean;
  error?: string | null;
}

/** A report, which answers from its own file what a kernel would. */
export class SnapshotSource implements DataSource {
  // `open` publishes the first frame before anyone else sees the source.
  current = { strips: [], progress: null, link: "ready" } as unknown as Published;
  /** The selection, filters and rows of the current frame. */
  shown!: { chosen: Chosen; windows: Windows };
  private readonly listeners = new Set<() => void>();
  private readonly controller: Controller;
  private readonly answers: Answers;
  private readonly waiting: Job[] = [];
  private queue: Promise<unknown> = Promise.resolve();
  private height: number;

  static async open(catalog: Catalog, parts: Parts, chosen: Chosen): Promise<SnapshotSource> {
    const source = new SnapshotSource(catalog, parts);
    await source.restore(chosen);
    return source;
  }

  private constructor(
    private readonly catalog: Catalog,
    parts: Parts,
  ) {
    const contents = new Contents(catalog, new Chunks(parts));
    const inputs = new Inputs(catalog, contents);
    const controller = new Controller(catalog, contents, (share) => {
      this.publish({ progress: { task: "search", share } });
      return !this.waiting.some((job) => job.bringsQuery);
    });
    this.controller = controller;
    this.height = catalog.index.look.height;
    const { findings } = catalog.index;
    this.publish({
      findings: { count: findings.length, worst: findings, error: null },
      notes: notesOf(catalog),
    });
    let conversation: Conversation | undefined;
    this.answers = {
      window: (viewport) => controller.windows.around(viewport),
      passages: (call) => {
        if (conversation?.source !== controller.windows) conversation = new Conversation(controller.windows);
        return conversation.passages(call);
      },
      update: ({ change, viewport }) => {
        const { query, regex } = { ...controller.state.filters, ...change };
        if (regex && !patternOf(query)) return "bad_pattern";
        return this.run({ work: () => controller.change(change), viewport, bringsQuery: "query" in change });
      },
      fold: ({ fold, viewport }) => this.run({ work: () => controller.fold(fold), viewport }),
      reveal: ({ target }) => {
        const key = typeof target === "string" ? target : keyOf(catalog, target);
        return key === null ? null : this.run({ work: () => controller.reveal(key) });
      },
      reveal_prompt: (prompt) => {
        const key = requestKeyOf(catalog, prompt);
        return key === null ? null : this.run({ work: () => controller.reveal(key) });
      },
      focus: ({ key, range }) =>
        this.run({ work: () => controller.reveal(key, { time_range: range, position_range: null }) }),
      cross: (side) => this.run({ work: () => controller.cross(side) }),
      step: ({ by }) => this.run({ work: () => controller.step(by) }),
      show: ({ keys }) => this.run({ work: () => controller.show(keys) }),
      lift: () => this.run({ work: () => controller.showAllHits() }),
      back: () => this.run({ work: () => controller.goBack() }),
      // Those asked for before `showOverview` arrive with it.
      strips: ({ ids }) => this.current.strips.filter(({ id }) => ids.includes(id)),
      problems: () => catalog.index.problems.slice(0, MOST_PROBLEMS),
      findings: () => findings,
      touches: ({ held }) => touchesOf(controller.windows.layout, held),
      detail: ({ key }) => contents.detail(key),
      context: async ({ key }) => {
        const found = catalog.locate(key);
        const largest = await contents.unpack<ContextItem[]>((await contents.entry(found)).largest, "");
        return { parts: catalog.requests.sources.parts[found.index] ?? null, largest, is_whole: true };
      },
      input: (call) => inputs.outline(call),
      input_bodies: (call) => inputs.bodies(call),
      input_hits: (call) => inputs.hits(call),
      text: async (call) => {
        const texts: Texts = new Map();
        await (call.path.startsWith(INPUT_PATH)
          ? inputs.read(call, texts)
          : contents.detail(call.key, texts));
        const text = texts.get(call.path);
        if (text === undefined) throw new Error("This report does not hold this text.");
        return text;
      },
      image: ({ id }) => contents.image(id),
    };
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async call<O extends Op>(op: O, args: Calls[O][0]): Promise<Calls[O][1]> {
    const answer = this.answers[op];
    if (!answer) throw new Error("This needs a running notebook, and a report has none.");
    return answer(args);
  }

  /** Takes a link's selection and filters. `error` shows until the next change. */
  async restore(chosen: Chosen, error: string | null = null): Promise<void> {
    await this.run({ work: () => this.controller.restore(chosen), bringsQuery: true, error });
  }

  showError(error: string): void {
    this.publish({ frame: { ...this.current.frame, error } });
  }

  resize(height: number): void {
    const { frame } = this.current;
    this.height = height;
    this.publish({ frame: { ...frame, look: { ...frame.look, height } } });
  }

  /** The Overview takes a while to draw, so the host lets the first rows be drawn before it. */
  showOverview(): void {
    const { catalog } = this;
    this.publish({
      strips: catalog.tracks.map((track) => stripOf(catalog, track)),
    });
  }

  private run(job: Job): Promise<null> {
    this.waiting.push(job);
    const done = this.queue.then(() => this.perform(job));
    this.queue = done.catch(() => null);
    return done;
  }

  private async perform({ work, viewport = null, error = null }: Job): Promise<null> {
    const { controller } = this;
    this.waiting.shift();
    try {
      await work();
      if (!controller.isCurrent) return null;
      const frame = await controller.frame(viewport, this.height);
      const { filters, selected, show_context, mode } = controller.state;
      this.shown = { chosen: { ...filters, selected, show_context, mode }, windows: controller.windows };
      this.publish({ frame: { ...frame, look: { ...this.catalog.index.look, height: this.height }, error } });
      return null;
    } finally {
      if (this.current.progress) this.publish({ progress: null });
    }
  }

  private publish(change: Partial<Published>): void {
    this.current = { ...this.current, ...change };
    for (const listener of this.listeners) listener();
  }
}
