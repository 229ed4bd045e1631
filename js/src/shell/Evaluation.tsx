import { defineLabels } from "../common/settings";
import type { Evaluation as Facts } from "../source/protocol";

const useLabels = defineLabels(
  { evaluation: "Evaluation", task: "Task", pass: "Pass", fail: "Fail" },
  { evaluation: "评测", task: "任务", pass: "通过", fail: "未通过" },
);

/** Never rounds a part to a whole mark. */
export function formatScore(score: number): string {
  const short = Math.abs(score) >= 100 ? Math.round(score * 10) / 10 : Number(score.toPrecision(3));
  return String(short === 1 && score < 1 ? 0.999 : short);
}

/** `passed` is null where the scores have no pass mark. */
export function Score({ value, passed }: { value: number | string; passed: boolean | null }) {
  const labels = useLabels();
  const text = typeof value === "number" ? formatScore(value) : value;
  if (passed === null) return <span class="score">{text}</span>;
  const word = passed ? labels.pass : labels.fail;
  return (
    <span class="status score" data-status={passed ? "pass" : "error"} title={`${word}: ${text}`}>
      {value === 0 || value === 1 ? word : text}
    </span>
  );
}

/** A run's task, and what each scorer made of it. */
export function Evaluation({ of: { task, scores } }: { of: Facts }) {
  const labels = useLabels();
  return (
    <section class="evaluation" aria-label={labels.evaluation}>
      {task !== null && (
        <p title={task}>
          {labels.task} <b>{task}</b>
        </p>
      )}
      {scores.map(({ name, value, passed }, index) => (
        <p key={index} title={`${name}: ${value}`}>
          {name} <Score value={value} passed={passed} />
        </p>
      ))}
    </section>
  );
}
