import { Fragment } from "preact";
import type { Source } from "../source/protocol";

export type Fact = [label: string, value: string, swatch?: Source];

export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl>
      {facts.map(([label, value, swatch]) => (
        <Fragment key={label}>
          <dt data-source={swatch}>{label}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
