import { useCommonLabels } from "../common/labels";
import { useLedgerLabels } from "./labels";

export function useTurnName(turn: number | null): string {
  const { betweenTurns } = useLedgerLabels();
  const common = useCommonLabels();
  return turn === null ? betweenTurns : common.turn(turn);
}

/** A narrow ledger shows the short form, and so does a number too long for the gutter. */
export function TurnLabel({ turn }: { turn: number | null }) {
  const name = useTurnName(turn);
  return (
    <span class="turn-label" data-between={turn === null || undefined}>
      <span class="turn-label-long">{turn !== null && turn > 999 ? turn : name}</span>
      <span class="turn-label-short">{turn === null ? "–" : turn < 0 ? "·" : turn}</span>
    </span>
  );
}
