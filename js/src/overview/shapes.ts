import type { Range } from "../source/protocol";
import type { Marks } from "./marks";

/** In pixels of the scrolled content. */
export interface Box {
  x: number;
  x2: number;
  y: number;
  y2: number;
}

export interface Bar extends Box {
  type: "bar";
  agent: string;
  marks: Marks;
  /** The record's index in its strip. */
  index: number;
}

export interface Bin extends Box {
  type: "bin";
  agent: string;
  lane: number;
  times: Range;
  count: number;
  failures: number;
  abandoned: number;
  estimated: number;
  /** How much of the bin its marks fill, from 0 to 1. */
  fill: number;
}

export interface Gap extends Box {
  type: "gap";
  /** Some long call or wait runs through it. */
  isBusy: boolean;
  times: Range;
}

/** One request in the context lane, or several that start too close to tell apart. As high as the lane. */
export interface Step extends Box {
  type: "step";
  count: number;
  /** The largest prompt, and its parts once they are known. */
  tokens: number;
  parts: number[] | null;
  pixelsPerToken: number;
  abandoned: boolean;
  /** The request that it stands for, by its index in the strip's `prompts`: a cache miss, or else the largest. */
  marks: Marks;
  index: number;
  isMiss: boolean;
  ownParts: number[] | null;
}

export type Shape = Bar | Bin | Gap | Step;
