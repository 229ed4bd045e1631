import { Fragment } from "preact";
import type { Paint } from "./datasets";

export type Fact = [label: string, value: string, swatch?: Paint];

export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl>
      {facts.map(([label, value, swatch]) => (
        <Fragment key={label}>
          <dt data-paint={swatch}>{label}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
