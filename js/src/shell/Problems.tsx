import { useEffect, useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import { useKernelPhrase } from "../common/kernelPhrases";
import { useCommonLabels } from "../common/labels";
import type { Problem } from "../source/protocol";
import { useShellLabels } from "./labels";
import { Popover } from "./Popover";

interface Props {
  ask(): Promise<Problem[]>;
  count: number;
}

export function Problems({ ask, count }: Props) {
  const labels = useShellLabels();
  const button = (
    <>
      <Icon name="warning" />
      {labels.problemCount(count)}
    </>
  );
  return (
    <Popover class="strip-problems" name={labels.problems} button={button}>
      <ProblemList ask={ask} count={count} />
    </Popover>
  );
}

function ProblemList({ ask, count }: Props) {
  const labels = useShellLabels();
  const common = useCommonLabels();
  const phrase = useKernelPhrase();
  const [answer, setAnswer] = useState<Problem[] | string>(common.loading);
  useEffect(() => {
    ask().then(setAnswer, (error: Error) => setAnswer(error.message));
  }, [count]);
  if (typeof answer === "string") return <p>{phrase(answer)}</p>;
  return (
    <>
      {answer.map(({ file, position, cause }, index) => (
        <p key={index}>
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
