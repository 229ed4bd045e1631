import type { Calls, Findings, Frame, Notes, Progress, Strip } from "./protocol";

export type Op = keyof Calls;

/** What the source last published. Each value is replaced when it changes, never mutated. */
export interface Published {
  frame: Frame;
  /** The strips that changed last. Others are fetched with the `strips` call. */
  strips: Strip[];
  /** Null until they are worked out, and while history is unloaded. */
  findings: Findings | null;
  notes?: Notes | null;
  progress: Progress | null;
  /** "busy" while a call has waited long for its answer; "gone" once nothing can answer. */
  link: "ready" | "busy" | "gone";
}

/** Where the components get their data. They never learn what is behind it. */
export interface DataSource {
  readonly current: Published;
  /** Calls `listener` after every change of `current`. Returns the way to stop. */
  subscribe(listener: () => void): () => void;
  /** Rejects with an Error whose message is fit to show. */
  call<O extends Op>(op: O, args: Calls[O][0]): Promise<Calls[O][1]>;
}
