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
  times: Range;
}

export type Shape = Bar | Bin | Gap;
