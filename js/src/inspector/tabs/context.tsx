import { ABOUT, formatCompact, formatCount } from "../../common/format";
import { useCommonLabels } from "../../common/labels";
import { stacked, useSourceLabels } from "../../common/sources";
import type { Detail } from "../../source/protocol";
import { isExcerpt, useEntity } from "../entity";
import { formatShare } from "../parts/figures";
import { LinkButton } from "../parts/Links";
import { CallError, LoadAllNotice } from "../parts/Notices";
import { Section } from "../parts/Section";
import { useLatestAnswer } from "../useLatestAnswer";

/** What a request's prompt is made of, and its largest items. */
export function RequestContext({ detail: { key, request } }: { detail: Detail }) {
  const labels = useSourceLabels();
  const common = useCommonLabels();
  const { source } = useEntity();
  const total = request?.usage.input_tokens ?? null;
  // The number rises as earlier pages arrive.
  const version = [total, request?.number, source.current.frame.history.whole].join();
  const { answer, error, retry } = useLatestAnswer(
    total === null ? null : { subject: key, version, ask: () => source.call("context", { key }) },
  );
  if (total === null) return <p class="inspector-absent">{labels.noSize}</p>;
  if (error) return <CallError message={error} onRetry={retry} />;
  if (answer?.subject !== key) return <p class="inspector-absent">{common.loading}</p>;

  const { largest, is_whole } = answer.value;
  const parts = stacked(answer.value.parts ?? []);
  return (
    <>
      <Section title={labels.madeOf(formatCount(total))}>
        <div class="inspector-bar sources-bar" aria-hidden="true">
          {parts.map(([name, tokens]) => (
            <span key={name} data-source={name} style={{ flexGrow: tokens }} />
          ))}
        </div>
        <table class="inspector-usage sources-table">
          <tbody>
            {parts.map(([name, tokens]) => (
              <tr key={name}>
                <th scope="row" data-source={name}>
                  {labels.name[name]}
                </th>
                <td>{ABOUT + formatCompact(tokens)}</td>
                <td>{formatShare(tokens / total)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </Section>
      {!is_whole && <LoadAllNotice text={labels.unloaded} />}
      {largest.length > 0 && (
        <Section title={labels.largest}>
          {largest.map(({ link, tokens }) => (
            <div key={link.key} class="sources-item">
              <LinkButton link={link} />
              <span class="mono">{ABOUT + formatCompact(tokens)}</span>
            </div>
          ))}
        </Section>
      )}
      <p class="inspector-note">
        {labels.estimates} {isExcerpt(source) && labels.leftOut}
      </p>
    </>
  );
}
