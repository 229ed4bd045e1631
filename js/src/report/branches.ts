/** Which branch a report shows. It mirrors `_view/branches.py`. */

import { at } from "../common/lists";
import type { BranchInfo } from "../source/protocol";
import type { Catalog, Track } from "./catalog";
import type { Limb, Records, Requests } from "./format";
import { ALL_AGENTS, ALL_BRANCHES, type Filters, LIVE_BRANCH } from "./state";

const MOST_LISTED = 200;
const LIVE = -1;

export type OnPath = (list: Records | Requests, index: number) => boolean;

export function limbOf({ index }: Catalog, branch: string): Limb | undefined {
  return index.branches.find(({ id }) => id === branch);
}

/** A branch with all that it inherits, or the live one for another agent. Undefined where nothing is left out. */
export function pathOf({ index: { branches } }: Catalog, track: Track, choice: string): OnPath | undefined {
  if (choice === ALL_BRANCHES || !branches.some(({ agent }) => agent === track.id)) return undefined;
  const own = branches.findIndex(({ id, agent }) => id === choice && agent === track.id);
  const lastPlaces = new Map([[own < 0 ? LIVE : own, Infinity]]);
  for (let limb = branches[own]; limb && !lastPlaces.has(limb.parent); limb = branches[limb.parent]) {
    lastPlaces.set(limb.parent, limb.stem);
  }
  return (list, index) => at(list.place, index) <= (lastPlaces.get(at(list.branch, index)) ?? -1);
}

/** A branch is one agent's. */
export function fitted(catalog: Catalog, filters: Filters, switchesAgent: boolean): Filters {
  if (filters.branch === LIVE_BRANCH || filters.branch === ALL_BRANCHES) return filters;
  const limb = limbOf(catalog, filters.branch);
  if (limb && isShown(limb, filters)) return filters;
  return limb && switchesAgent ? { ...filters, agent: limb.agent } : { ...filters, branch: LIVE_BRANCH };
}

export function listedBranches({ index }: Catalog, filters: Filters): BranchInfo[] {
  return index.branches
    .filter((limb) => isShown(limb, filters))
    .filter(({ id }, i, all) => i >= all.length - MOST_LISTED || id === filters.branch)
    .map(({ parent, stem, ...info }) => info);
}

function isShown(limb: Limb, { agent }: Filters): boolean {
  return agent === ALL_AGENTS || agent === limb.agent;
}
