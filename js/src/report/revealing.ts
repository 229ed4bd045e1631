/** The least change of state that brings an entity into sight. It mirrors `_view/revealing.py`. */

import { at } from "../common/lists";
import { pathOf } from "./branches";
import type { Catalog, Found } from "./catalog";
import { keep } from "./filtered";
import { foldKey } from "./folding";
import type { Layout } from "./layout";
import { ALL_AGENTS, type Filters, type Folds, LIVE_BRANCH, NO_FILTERS, withFold } from "./state";

export function withAgentAndBranch(
  catalog: Catalog,
  filters: Filters,
  { track, isRecord, index }: Found,
): Filters {
  const list = isRecord ? catalog.records : catalog.requests;
  const isShown = pathOf(catalog, track, filters.branch)?.(list, index) ?? true;
  const branch = isShown
    ? filters.branch
    : (catalog.index.branches[at(list.branch, index)]?.id ?? LIVE_BRANCH);
  const agent = filters.agent === ALL_AGENTS ? ALL_AGENTS : track.id;
  return agent === filters.agent && branch === filters.branch ? filters : { ...filters, agent, branch };
}

/** Lifts each filter that, on its own, would hide an entity. */
export function withoutHidingFilters({ catalog, filters, search }: Layout, found: Found): Filters {
  // No filter hides an event, and none shows it.
  if (found.isRecord && catalog.records.kind[found.index] === "event") return filters;
  let lifted = filters;
  for (const name of Object.keys(NO_FILTERS) as (keyof Filters)[]) {
    const kept = keep(catalog, found.track, { ...NO_FILTERS, [name]: filters[name] }, search.hits);
    if (!(found.isRecord ? kept.records : kept.requests).includes(found.index))
      lifted = { ...lifted, [name]: NO_FILTERS[name] };
  }
  return lifted;
}

export function showingAllHits({ catalog, filters, search }: Layout): Filters {
  const { agent, branch, query, regex } = filters;
  const hasOthers = catalog.tracks.some(
    ({ id, marks }) => id !== agent && marks.some((each) => search.hits.has(each)),
  );
  return { ...NO_FILTERS, agent: hasOthers ? ALL_AGENTS : agent, branch, query, regex };
}

/** Opens the outermost fold over an entity. Null if it is in none. */
export function oneFoldLess(layout: Layout, found: Found | null): Folds | null {
  const place = layout.place(found);
  const level = place?.isKept && place.folding.level[place.slot];
  if (!level) return null;
  const key = foldKey(layout.catalog, at(place.folding.kept.records, place.slot), level);
  return withFold(layout.folds, { level, key, folded: false });
}
