import type { CallSummary, Phrase } from "../source/protocol";
import { useCallLabels } from "./callLabels";
import { formatDuration } from "./format";
import { Icon } from "./Icon";
import { Marked } from "./Marked";
import { Preview, useFirstHit, useTidied } from "./Preview";
import { withoutJson, withoutMarkdown } from "./prose";

const MOST_BEFORE_HIT = 40;
const [KEPT_OF_SUBJECT, KEPT_OF_PATH] = [6, 10];
// Shown like a path, so that the server's name gives way to the tool's.
const MCP_NAME = /^mcp__(.+?)__/;

interface Props {
  name: string | null;
  summary: CallSummary;
  query?: string;
  /** Texts around a search hit. The first that holds it is shown, unless the line has one itself. */
  around?: (string | null)[];
}

/** A call as a person would say it: `Grep "retry" in src → 12 matches`. It fills a flex row. */
export function CallLine({ name, summary, query = "", around = [] }: Props) {
  const labels = useCallLabels();
  const firstHit = useFirstHit(query);
  const tidied = useTidied(query);
  const hasHit = (text: string | null) => firstHit(text) >= 0;
  const { extent, wait_ms } = summary;
  // Preact writes an empty text again at every render.
  const said = (text: string) => (summary.is_prose ? tidied(text, withoutMarkdown) : text) || null;
  const [subject, path] = [said(summary.subject), summary.path || null];
  const hit = [name, subject, path, summary.result].some(hasHit) ? null : around.find(hasHit);
  const [outcome, result] = hit
    ? [[], said(tidied(hit, withoutJson))]
    : [summary.outcome, said(summary.result)];

  function nearHit(text: string) {
    const before = [...text.slice(0, Math.max(0, firstHit(text)))];
    const far = before.length > MOST_BEFORE_HIT ? before.slice(0, -MOST_BEFORE_HIT / 2).join("") : "";
    return <Preview text={(far && "…") + text.slice(far.length)} query={query} />;
  }

  return (
    <>
      {name && (
        <span class="row-name" title={name}>
          {MCP_NAME.test(name) && !hasHit(name) ? (
            <Path path={name.replace(MCP_NAME, "$1/")} />
          ) : (
            <Marked text={name} query={query} />
          )}
        </span>
      )}{" "}
      <span class="row-call" data-yields={(hasHit(result) && !hasHit(subject)) || undefined}>
        <span class="row-arguments">
          {subject && (
            <span class="row-subject" style={keeping(subject.length, KEPT_OF_SUBJECT)}>
              {nearHit(subject)}
            </span>
          )}
          {subject && path && <span class="row-joint">{` ${labels.within} `}</span>}
          {path && <Path path={path} query={query} />}
          {extent.map((phrase) => (
            <Said phrase={phrase} before=" " />
          ))}
        </span>
        {(outcome.length > 0 || result) && (
          <span class="row-outcome">
            <span class="row-joint">{hit ? " ⋯ " : " → "}</span>
            {outcome.map((phrase, index) => (
              <Said phrase={phrase} before={index ? ", " : ""} />
            ))}
            {outcome.length > 0 && result && ": "}
          </span>
        )}
        {result && <span class="row-result">{nearHit(result)}</span>}
      </span>
      {wait_ms !== null && wait_ms > 0 && (
        <span class="row-note row-wait" title={labels.waitedForApproval(formatDuration(wait_ms))}>
          <Icon name="pause" />
          <span class="row-waited">{labels.waited} </span>
          <span>{formatDuration(wait_ms)}</span>
        </span>
      )}
    </>
  );
}

/** Where there is no room for it, it loses its start. */
export function Path({ path, query = "" }: { path: string; query?: string }) {
  const cut = useFirstHit(query)(path) >= 0 ? 0 : path.lastIndexOf("/") + 1;
  return (
    <span class="row-path" title={path} style={keeping(path.length, KEPT_OF_PATH)}>
      <bdi dir="ltr">
        <span class="row-folder">{path.slice(0, cut) || null}</span>
        <Marked text={path.slice(cut)} query={query} />
      </bdi>
    </span>
  );
}

/** So that neither of a long pattern and a long path squeezes the other out. The font is monospace. */
function keeping(length: number, most: number) {
  return { minWidth: `${Math.min(length, most)}ch` };
}

function Said({ phrase, before }: { phrase: Phrase; before: string }) {
  const words = useCallLabels().words[phrase.word];
  return (
    <span data-word={phrase.word}>
      {before || null}
      {typeof words === "string" ? words : words(phrase)}
    </span>
  );
}
