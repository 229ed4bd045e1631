import type { Availability, Detail, Text } from "../../source/protocol";
import { isExcerpt, useEntity } from "../entity";
import { useLabels } from "../labels";
import { Fact, Facts, NotRecorded } from "../parts/Facts";
import { Related } from "../parts/Links";
import { Absence } from "../parts/Notices";
import { Paged } from "../parts/Paged";
import { FoldedSchema } from "../parts/Schema";
import { Section } from "../parts/Section";
import { Payload } from "../payload/Payload";

export function SystemPrompt({ detail }: { detail: Detail }) {
  const labels = useLabels();
  const { prompt } = detail;
  return (
    <>
      <Related detail={detail} />
      {prompt?.system ? (
        <Payload title={labels.systemPrompt} text={prompt.system} as="plain" />
      ) : (
        <Section title={labels.systemPrompt}>
          <Absence state={prompt?.system_state ?? "unavailable"} />
        </Section>
      )}
    </>
  );
}

export function SystemTools({ detail: { prompt } }: { detail: Detail }) {
  const labels = useLabels();
  return prompt?.tools_state === "recorded" ? (
    <Section title={labels.toolCount(prompt.tools.length)}>
      <Paged items={prompt.tools}>{(schema) => <FoldedSchema schema={schema} />}</Paged>
    </Section>
  ) : (
    <Section title={labels.tab.tools}>
      <Absence state={prompt?.tools_state ?? "unavailable"} />
    </Section>
  );
}

export function SystemDiff({ detail: { prompt } }: { detail: Detail }) {
  const labels = useLabels();
  const nothingBefore = isExcerpt(useEntity().source) ? labels.noEarlierPrompt : labels.firstPrompt;
  if (!prompt) return <NotRecorded />;
  if (prompt.previous_state === "not_loaded") return <Absence state="not_loaded" />;
  if (prompt.previous_state === "unavailable") return <p class="inspector-notice">{nothingBefore}</p>;
  const changes = [
    { name: labels.added, tools: prompt.tools_added },
    { name: labels.removed, tools: prompt.tools_removed },
    { name: labels.changed, tools: prompt.tools_changed },
  ].filter(({ tools }) => tools.length > 0);
  return (
    <>
      {changes.length > 0 && (
        <Facts>
          {changes.map(({ name, tools }) => (
            <Fact key={name} name={name} value={tools.join(", ")} />
          ))}
        </Facts>
      )}
      <Change title={labels.systemPrompt} diff={prompt.system_diff} state={prompt.system_state} />
      {(prompt.tools_diff || changes.length === 0) && (
        <Change title={labels.tab.tools} diff={prompt.tools_diff} state={prompt.tools_state} />
      )}
    </>
  );
}

function Change({ title, diff, state }: { title: string; diff: Text | null; state: Availability }) {
  const labels = useLabels();
  return diff ? (
    <Payload title={title} text={diff} as="diff" />
  ) : (
    <Section title={title}>
      {state === "recorded" ? (
        <span class="inspector-absent">{labels.unchanged}</span>
      ) : (
        <Absence state={state} />
      )}
    </Section>
  );
}
