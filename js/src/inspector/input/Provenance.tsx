import { formatCount } from "../../common/format";
import { useKernelPhrase } from "../../common/kernelPhrases";
import { useCommonLabels } from "../../common/labels";
import type { Input, Link } from "../../source/protocol";
import { useEntity } from "../entity";
import { useLabels } from "../labels";
import { Action } from "../parts/Action";
import { useInputLabels } from "./labels";

interface Props {
  input: Input;
  spawner: Link | null;
  onAttempt(attempt: number): void;
}

/** How far the input can be trusted, and whose it is. */
export function Provenance({ input, spawner, onAttempt }: Props) {
  const labels = useInputLabels();
  const inspector = useLabels();
  const common = useCommonLabels();
  const phrase = useKernelPhrase();
  const { onOpen } = useEntity();
  const { fidelity, missing, distinct_attempts: attempts } = input;
  const shown = attempts.filter((attempt) => attempt <= input.attempt).at(-1);
  return (
    <>
      <div class="input-line">
        <span class="status input-fidelity" data-fidelity={fidelity} title={labels.fidelityNote[fidelity]}>
          {labels.fidelity[fidelity]}
        </span>
        <span>{labels.messages(formatCount(input.parts.length))}</span>
        {attempts.length > 1 && (
          <span class="input-aside">
            {attempts.map((attempt) => (
              <button
                key={attempt}
                type="button"
                class="button"
                aria-pressed={attempt === shown}
                onClick={() => onAttempt(attempt)}
              >
                {inspector.attempt(attempt)}
              </button>
            ))}
          </span>
        )}
        {spawner && (
          <Action class="link input-aside" onClick={() => onOpen(spawner.key)}>
            {inspector.spawnedBy} <span class="mono">{spawner.name ?? common.kind[spawner.kind]}</span>
          </Action>
        )}
      </div>
      {missing.length > 0 && <p class="input-line input-missing">{labels.lacks(missing.map(phrase))}</p>}
    </>
  );
}
