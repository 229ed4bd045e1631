import { useEffect, useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import { useKernelPhrase } from "../common/kernelPhrases";
import { useCommonLabels } from "../common/labels";
import { withoutMarkdown } from "../common/prose";
import type { Problem } from "../source/protocol";
import { useShellLabels } from "./labels";
import { Popover } from "./Popover";

/** A scan's has its session. */
type Listed = Problem & { session?: string | null; title?: string | null };

interface Props {
  ask(): Promise<Listed[]>;
  count: number;
  onOpen?(session: string): void;
}

export function Problems({ ask, count, onOpen }: Props) {
  const labels = useShellLabels();
  const button = (
    <>
      <Icon name="warning" />
      {labels.problemCount(count)}
    </>
  );
  return (
    <Popover class="strip-problems" name={labels.problems} button={button}>
      {(close) => (
        <ProblemList
          ask={ask}
          count={count}
          onOpen={(session) => {
            close();
            onOpen?.(session);
          }}
        />
      )}
    </Popover>
  );
}

function ProblemList({ ask, count, onOpen }: Required<Props>) {
  const labels = useShellLabels();
  const common = useCommonLabels();
  const phrase = useKernelPhrase();
  const [answer, setAnswer] = useState<Listed[] | string>(common.loading);
  useEffect(() => {
    ask().then(setAnswer, (error: Error) => setAnswer(error.message));
  }, [count]);
  if (typeof answer === "string") return <p>{phrase(answer)}</p>;
  return (
    <>
      {answer.map(({ file, position, cause, session, title }, index) => (
        <p key={index}>
          {session && (
            <button
              type="button"
              class="link"
              title={[title, session, file].filter(Boolean).join("\n")}
              onClick={() => onOpen(session)}
            >
              {withoutMarkdown(title || session)}
            </button>
          )}
          {phrase(cause)}
          <span class="mono muted" title={file}>
            {file.split(/[\\/]/).slice(-2).join("/")}
            {position !== null && `, ${labels.line(position)}`}
          </span>
        </p>
      ))}
      {count > answer.length && <p class="muted">{labels.moreProblems(count - answer.length)}</p>}
    </>
  );
}
