import { clamp } from "../common/lists";
import { followDrag } from "./drag";
import { useLabels } from "./labels";

const STEP = 27;

interface Props {
  height: number;
  least: number;
  most: number;
  onHeight(height: number): void;
}

/** The Overview's lower edge, which sets the height of the tracks. */
export function Grip({ height, least, most, onHeight }: Props) {
  const resize = (by: number) => onHeight(clamp(Math.round(height + by), least, most));

  function pressKey(event: KeyboardEvent) {
    const by = { ArrowUp: -STEP, ArrowDown: STEP, Home: -most, End: most }[event.key];
    if (by === undefined) return;
    event.preventDefault();
    resize(by);
  }

  return (
    <hr
      class="overview-grip"
      tabIndex={0}
      aria-label={useLabels().resize}
      aria-valuenow={height}
      aria-valuemin={least}
      aria-valuemax={most}
      onPointerDown={(event) => event.button === 0 && followDrag(event, (_, dy) => resize(dy))}
      onKeyDown={pressKey}
    />
  );
}
