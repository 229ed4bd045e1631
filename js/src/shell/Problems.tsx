import { useEffect, useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import { useKernelPhrase } from "../common/kernelPhrases";
import { useCommonLabels } from "../common/labels";
import type { Problem } from "../source/protocol";
import type { DataSource } from "../source/source";
import { useShellLabels } from "./labels";
import { Popover } from "./Popover";

interface Props {
  source: DataSource;
  count: number;
}

export function Problems({ source, count }: Props) {
  const labels = useShellLabels();
  const button = (
    <>
      <Icon name="warning" />
      {labels.problemCount(count)}
    </>
  );
  return (
    <Popover class="strip-problems" name={labels.problems} button={button}>
      <ProblemList source={source} count={count} />
    </Popover>
  );
}

function ProblemList({ source, count }: Props) {
  const labels = useShellLabels();
  const common = useCommonLabels();
  const phrase = useKernelPhrase();
  const [answer, setAnswer] = useState<Problem[] | string>(common.loading);
  useEffect(() => {
    source.call("problems", null).then(setAnswer, (error: Error) => setAnswer(error.message));
  }, [source, count]);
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
