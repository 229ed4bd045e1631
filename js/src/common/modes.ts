import type { ComponentChildren, Ref } from "preact";
import type {
  AnnotateCall,
  Change,
  FindingRow,
  Fold,
  Frame,
  LoadCall,
  Mode,
  Side,
  Viewport,
} from "../source/protocol";
import type { DataSource } from "../source/source";

export const MODES: Mode[] = ["ledger", "conversation", "changes"];

export interface Actions {
  change(change: Change): void;
  fold(fold: Fold): void;
  /** As a link does: it lifts the filters that hide the record. */
  open(key: string): void;
  /** Opens what `choose` finds once the last selection is confirmed, since only then does the frame place it. */
  openNext(choose: (frame: Frame) => string | undefined): void;
  focus(finding: FindingRow): void;
  cross(side: Side): void;
  step(by: number): void;
  /** Lifts the filters that hide hits of the search. */
  lift(): void;
  back(): void;
  /** Keeps only these records. */
  show(keys: string[]): void;
  /** Rejects where it is not saved. */
  annotate(call: AnnotateCall): Promise<string | null>;
  showError(message: string): void;
  load(what: LoadCall["what"]): void;
  dismissError(): void;
}

export interface ModeHandle {
  /** The ledger's rows in sight, which a change is to leave in place. */
  viewport(): Viewport | null;
  focus(): void;
}

/** What the shell gives the component of each mode. */
export interface ModeProps {
  source: DataSource;
  frame: Frame;
  actions: Actions;
  handle: Ref<ModeHandle>;
  /** The key of the record at the top. A mode keeps it current, and the next one opens there. Null at the tail. */
  place: { current: string | null };
  isFiltered: boolean;
  isLoadingOlder: boolean;
  /** Of a report that holds nothing, which clearing the filters cannot change. */
  whyEmpty?: ComponentChildren;
}
