import { useSettings } from "../common/settings";
import { formatShare } from "../shell/Figures";
import { useShellLabels } from "../shell/labels";
import { Problems } from "../shell/Problems";
import { useLabels } from "./labels";
import type { Frame } from "./protocol";
import type { Act, BrowserSource } from "./source";

interface Props {
  source: BrowserSource;
  frame: Frame;
  act: Act;
  onOpen(session: string): void;
}

export function Status({ source, frame, act, onOpen }: Props) {
  const labels = useLabels();
  const shell = useShellLabels();
  const { tz } = useSettings();
  const { search, totals, controls } = frame;
  return (
    <div class="strip">
      <div class="strip-totals">
        <span role="status" aria-busy={search?.state === "running"}>
          {search ? labels.searched(search.hits, totals.sessions) : labels.sessionCount(totals.sessions)}
        </span>
        {search?.state === "running" && (
          <span class="strip-history">
            {shell.searching}
            <progress aria-label={shell.searching} value={search.share} />
          </span>
        )}
        {search?.state === "stopped" && (
          <span class="strip-history">
            {labels.stopped(formatShare(search.share))}
            <button
              type="button"
              class="link"
              onClick={() => act("update", { change: { query: controls.query } })}
            >
              {labels.searchAgain}
            </button>
          </span>
        )}
        {search && search.unread > 0 && <span>{labels.unread(search.unread)}</span>}
      </div>
      {totals.sessions > 0 && frame.columns.includes("start") && (
        <span class="sessions-zone">{labels.zone(tz)}</span>
      )}
      {frame.problems > 0 && (
        <Problems ask={() => source.call("problems", null)} count={frame.problems} onOpen={onOpen} />
      )}
    </div>
  );
}
