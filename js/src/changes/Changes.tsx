import type { ModeProps } from "../common/modes";

export function Changes(_: ModeProps) {
  return <section aria-label="Changes" />;
}
