import type { ModeProps } from "../common/modes";

export function Conversation(_: ModeProps) {
  return <div role="feed" aria-label="Conversation" />;
}
