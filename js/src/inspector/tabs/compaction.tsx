import { formatCount } from "../../common/format";
import type { Detail, Replaced } from "../../source/protocol";
import { isExcerpt, useEntity } from "../entity";
import { useLabels } from "../labels";
import { Attachments } from "../parts/Attachments";
import { Fact, Figures, ifRecorded, NotRecorded } from "../parts/Facts";
import { LinkList, Related } from "../parts/Links";
import { FailureNotice, LoadAllNotice } from "../parts/Notices";
import { Section } from "../parts/Section";
import { DurationFigure } from "../parts/Timing";
import { Payload } from "../payload/Payload";

export function CompactionSummary({ detail }: { detail: Detail }) {
  const labels = useLabels();
  return (
    <>
      <Figures>
        <DurationFigure detail={detail} />
        {detail.replaced && <ReplacedFigures replaced={detail.replaced} />}
      </Figures>
      <FailureNotice failure={detail.failure} />
      <Related detail={detail} />
      <Payload title={labels.tab.summary} text={detail.message?.text ?? null} as="markdown" />
      <Attachments detail={detail} />
    </>
  );
}

export function ReplacedRecords({ detail: { replaced } }: { detail: Detail }) {
  const labels = useLabels();
  const { source } = useEntity();
  const { whole } = source.current.frame.history;
  if (!replaced) return <NotRecorded />;
  return (
    <>
      <Figures>
        <ReplacedFigures replaced={replaced} />
      </Figures>
      {!whole && replaced.links.length < replaced.count && <LoadAllNotice text={labels.someNotLoaded} />}
      {replaced.links.length > 0 && (
        <Section
          title={labels.recordsListed(formatCount(replaced.links.length), formatCount(replaced.count))}
        >
          <LinkList links={replaced.links} />
        </Section>
      )}
      {isExcerpt(source) && replaced.links.length < replaced.count && (
        <p class="inspector-notice">{replaced.links.length > 0 ? labels.someLeftOut : labels.allLeftOut}</p>
      )}
    </>
  );
}

function ReplacedFigures({ replaced }: { replaced: Replaced }) {
  const labels = useLabels();
  return (
    <>
      <Fact name={labels.messagesReplaced} value={formatCount(replaced.count)} />
      <Fact
        name={labels.replacedSize}
        value={ifRecorded(replaced.tokens, formatCount)}
        note={labels.estimated}
      />
    </>
  );
}
