/** A report's state. Every change ends in a new frame. It mirrors `_view/controller.py`. */

import { at } from "../common/lists";
import type { Change, Fold, Frame, Reveal, Side, Viewport } from "../source/protocol";
import { fitted, listedBranches } from "./branches";
import type { Catalog, Track } from "./catalog";
import type { Contents } from "./contents";
import { Layout, shownTracks } from "./layout";
import { oneFoldLess, showingAllHits, withAgentAndBranch, withoutHidingFilters } from "./revealing";
import { Search } from "./search";
import {
  ALL_BRANCHES,
  type Chosen,
  changed,
  controlsOf,
  type Filters,
  haveSameEffect,
  NO_FILTERS,
  NO_FOLDS,
  type State,
  withFold,
} from "./state";
import { markOf, promptOf, stripInfos } from "./strips";
import { Windows } from "./windows";

const [ROW_PIXELS, SPARE_ROWS] = [28, 80];
const MOST_STEPS_BACK = 20;

type Ranges = Pick<Filters, "time_range" | "position_range">;

/** Told how far a search has got. False ends it, and then a later change must bring a query. */
type OnSearch = (share: number) => boolean;

/** Its methods must run one after another. */
export class Controller {
  state: State = {
    filters: { ...NO_FILTERS, agent: "" },
    folds: NO_FOLDS,
    selected: null,
    show_context: false,
    mode: "ledger",
  };
  windows: Windows;
  private search: Search;
  /** Where the ledger was last told to scroll: to an entity, or else to its start. */
  private target: { serial: number; key: string | null } = { serial: 0, key: null };
  private framedSerial = 0;
  /** What Back returns to, the latest last. */
  private earlier: (Pick<State, "filters" | "selected"> & { search: Search })[] = [];

  constructor(
    private readonly catalog: Catalog,
    private readonly contents: Contents,
    private readonly onSearch: OnSearch,
  ) {
    this.search = new Search(NO_FILTERS, catalog, contents);
    this.windows = new Windows(new Layout(catalog, this.state.filters, NO_FOLDS, this.search), 0, contents);
  }

  private get layout(): Layout {
    return this.windows.layout;
  }

  /** False while the rows are those from before a search that was ended. */
  get isCurrent(): boolean {
    return this.layout.filters === this.state.filters && this.layout.folds === this.state.folds;
  }

  async change(change: Change | Partial<Chosen>): Promise<void> {
    const before = this.layout.filters;
    const picksBranch = Object.keys(change).join() === "branch";
    await this.adopt(changed(this.state, change), picksBranch);
    if (haveSameEffect(this.state.filters, before)) return;
    this.earlier = [];
    // Of the two branches, an abandoned one begins where they part.
    const parting =
      picksBranch && [this.state.filters.branch, before.branch].find((id) => this.catalog.find(id));
    if (parting) this.aim(parting);
    else this.aimAtSelection();
  }

  /** Keeps only these, and goes to their agent and branch. */
  show(keys: string[]): Promise<void> {
    const { catalog, state } = this;
    const wanted = keys
      .flatMap((key) => catalog.find(key) ?? [])
      .map((found) => withAgentAndBranch(catalog, state.filters, found));
    const common = (name: "agent" | "branch") => {
      const [first = state.filters[name], other] = new Set(wanted.map((filters) => filters[name]));
      return other === undefined ? first : "all";
    };
    return this.change({ shown: keys, agent: common("agent"), branch: common("branch") });
  }

  async restore(chosen: Chosen): Promise<void> {
    this.earlier = [];
    await this.adopt(changed(this.state, chosen));
    await this.unfold();
    this.aimAtSelection();
  }

  fold(fold: Fold): Promise<void> {
    return this.adopt({ ...this.state, folds: withFold(this.state.folds, fold) });
  }

  reveal(key: string, ranges?: Ranges): Promise<void> {
    return this.leave(() => this.select(key, true, ranges));
  }

  showAllHits(): Promise<void> {
    return this.leave(async () => {
      await this.adopt(changed(this.state, showingAllHits(this.layout)));
      this.aimAtSelection();
    });
  }

  async goBack(): Promise<void> {
    const { search, ...earlier } = this.earlier.pop() ?? {};
    if (!search) return;
    this.search = search;
    await this.adopt({ ...this.state, ...earlier });
    this.aimAtSelection();
  }

  /** Where `work` changes the filters, Back undoes it. */
  private async leave(work: () => Promise<void>): Promise<void> {
    const { filters, selected } = this.state;
    const { search } = this;
    await work();
    if (this.state.filters !== filters)
      this.earlier = [...this.earlier, { filters, selected, search }].slice(-MOST_STEPS_BACK);
  }

  private async select(key: string, liftFilters = false, ranges?: Ranges): Promise<void> {
    const found = this.catalog.locate(key);
    const filters = liftFilters ? withoutHidingFilters(this.layout, found) : this.state.filters;
    const showing = withAgentAndBranch(this.catalog, filters, found);
    const { show_context, mode } = this.state;
    await this.adopt(changed(this.state, { ...showing, ...ranges, selected: key, show_context, mode }));
    await this.unfold();
    if (this.layout.place(found)?.isKept) this.aimAtSelection();
  }

  async cross({ branch, key }: Side): Promise<void> {
    const { filters, selected } = this.state;
    this.catalog.locate(key);
    const shown = filters.branch === ALL_BRANCHES ? ALL_BRANCHES : branch;
    await this.adopt(changed(this.state, { branch: shown, selected: selected && key }));
    this.aim(key);
  }

  async step(by: number): Promise<void> {
    const layout = this.layout.searched();
    const { keptRecords } = layout;
    const count = keptRecords.length;
    if (count === 0) return;
    const start = layout.rankOf(this.catalog.find(this.state.selected)) ?? (by > 0 ? -1 : 0);
    const rank = (((start + by) % count) + count) % count;
    await this.select(at(this.catalog.records.key, at(keptRecords, rank)));
  }

  async frame(viewport: Viewport | null, height: number): Promise<Omit<Frame, "look" | "error">> {
    const { catalog, layout, state, target, windows } = this;
    const { title, agents, problems, cut_short, report, evaluation } = catalog.index;
    const index = layout.indexOf(catalog.find(target.key)) ?? 0;
    const reveal: Reveal = { serial: target.serial, index, align: target.key ? "nearest" : "start" };
    const count = Math.floor(height / ROW_PIXELS) + SPARE_ROWS;
    const stays = viewport && target.serial === this.framedSerial;
    this.framedSerial = target.serial;
    const selected = catalog.find(state.selected);
    const rank = selected && state.filters.query ? layout.searched().rankOf(selected) : null;
    const hasInherited = ({ marks }: Track) => marks.some((record) => catalog.inherited.has(record));
    return {
      ...{ title, agents, report, reveal, evaluation },
      revision: windows.revision,
      passages: null,
      session_cost: null,
      controls: controlsOf(state),
      branches: listedBranches(catalog, state.filters),
      kinds: catalog.kinds,
      actions: catalog.actions,
      has_inherited: catalog.inherited.size > 0 && shownTracks(catalog, state.filters).some(hasInherited),
      has_times: catalog.hasTimes,
      totals: layout.totals,
      cost: layout.cost,
      elsewhere: layout.elsewhere,
      problems: problems.length,
      history: { whole: true, loaded_share: 1, cut_short },
      window: await (stays ? windows.around(viewport) : windows.window(index - (count >> 1), count)),
      strips: stripInfos(catalog),
      selected_mark: selected && markOf(catalog, selected),
      selected_prompt: selected && promptOf(catalog, selected),
      selected_hit: rank === null ? null : rank + 1,
      hidden_hits: layout.hiddenHits,
      can_go_back: this.earlier.length > 0,
    };
  }

  private async adopt(wanted: State, switchesAgent = false): Promise<void> {
    const { catalog, contents } = this;
    const state = { ...wanted, filters: fitted(catalog, wanted.filters, switchesAgent) };
    const { filters, folds } = state;
    const search = this.search.serves(filters) ? this.search : new Search(filters, catalog, contents);
    const isCovered = await search.cover(this.onSearch);
    this.search = search;
    this.state = state;
    if (!isCovered || this.isCurrent) return;
    this.windows = new Windows(
      new Layout(catalog, filters, folds, search),
      this.windows.revision + 1,
      contents,
    );
  }

  private async unfold(): Promise<void> {
    while (this.isCurrent) {
      const folds = oneFoldLess(this.layout, this.catalog.find(this.state.selected));
      if (!folds) return;
      await this.adopt({ ...this.state, folds });
    }
  }

  private aimAtSelection(): void {
    const { selected } = this.state;
    const isKept = this.layout.place(this.catalog.find(selected))?.isKept;
    this.aim(isKept ? selected : null);
  }

  private aim(key: string | null): void {
    this.target = { serial: this.target.serial + 1, key };
  }
}
