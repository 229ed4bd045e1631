import type { Published } from "../source/source";
import type { Calls, Frame, Window } from "./protocol";

export type Line = Window["lines"][number];

/** Gives undefined where the call failed, which the browser then tells. */
export type Act = <O extends keyof Calls>(op: O, args: Calls[O][0]) => Promise<Calls[O][1] | undefined>;

/** A view's source, with the browser's frames and calls. */
export interface BrowserSource {
  readonly current: Pick<Published, "link"> & { frame: Frame };
  subscribe(listener: () => void): () => void;
  call<O extends keyof Calls>(op: O, args: Calls[O][0]): Promise<Calls[O][1]>;
}

/** Draws the open session's view in `el`, until the signal. */
export type Embed = (view: string, el: HTMLElement, signal: AbortSignal) => void;
