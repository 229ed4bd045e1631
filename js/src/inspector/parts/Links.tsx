import { CallLine } from "../../common/CallLine";
import { Icon } from "../../common/Icon";
import { KindTag } from "../../common/KindTag";
import { useCommonLabels } from "../../common/labels";
import { withoutMarkdown } from "../../common/prose";
import { StatusMark } from "../../common/StatusMark";
import type { Detail, Link } from "../../source/protocol";
import { useEntity } from "../entity";
import { useLabels } from "../labels";
import { Action } from "./Action";
import { useRecordName } from "./names";
import { Paged } from "./Paged";
import { Section } from "./Section";

export function LinkButton({ link }: { link: Link }) {
  const { onOpen } = useEntity();
  const common = useCommonLabels();
  const number = link.kind === "request" ? link.number : null;
  const own = useRecordName(link);
  const name = number === null ? own : common.request(number);
  return (
    <Action class="inspector-link" onClick={() => onOpen(link.key)}>
      {link.summary ? (
        <CallLine name={link.name} summary={link.summary} />
      ) : (
        <>
          {number === null && <KindTag kind={link.kind} />}{" "}
          <span class="inspector-cut">
            {name !== null && <span class="mono link">{name} </span>}
            <span class={name === null ? "link" : "muted"}>
              {number === null ? withoutMarkdown(link.preview) : link.name}
            </span>
          </span>
        </>
      )}{" "}
      <StatusMark status={link.status} />
      <Icon name="right" />
    </Action>
  );
}

export function LinkList({ links }: { links: Link[] }) {
  return <Paged items={links}>{(link) => <LinkButton key={link.key} link={link} />}</Paged>;
}

/** Every link of an entity, under the name of its relation. `except` holds keys that are linked nearby. */
export function Related({ detail, except }: { detail: Detail; except?: Set<string | undefined> }) {
  const labels = useLabels();
  const { links } = detail;
  const relations: [string, (Link | null)[]][] = [
    [links.result?.status === "unfinished" ? labels.partialResult : labels.tab.result, [links.result]],
    [labels.spawned, [links.spawned]],
    [labels.request, [links.request]],
    [labels.calledBy, [links.parent]],
    [detail.call ? labels.subCalls : labels.calls, links.children],
    [labels.promptChange, [links.prompt_change]],
    [labels.spawnedBy, [links.spawned_by]],
  ];
  const present = relations
    .map(([name, all]) => ({
      name,
      found: all.filter((link): link is Link => !!link && !except?.has(link.key)),
    }))
    .filter(({ found }) => found.length > 0);
  if (present.length === 0) return null;
  return (
    <Section title={labels.related}>
      <dl class="inspector-facts inspector-related">
        {present.map(({ name, found }) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <LinkList links={found} />
            </dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}
