import type { Bounded } from "./costLabels";

/** "≥ 8" over "about 410", for a table or a tile. It is read out in words. */
export function Bound({ of: { least, about, brief, words } }: { of: Bounded }) {
  if (brief === words) return <>{least}</>;
  return (
    <span role="img" title={words} aria-label={words}>
      {least}
      {about && <small> {about}</small>}
    </span>
  );
}
