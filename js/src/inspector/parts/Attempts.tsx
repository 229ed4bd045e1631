import { formatDuration } from "../../common/format";
import { StatusMark } from "../../common/StatusMark";
import type { Attempt, Detail } from "../../source/protocol";
import { useLabels } from "../labels";
import { Payload } from "../payload/Payload";
import { ifRecorded, NotRecorded } from "./Facts";
import { durationOf, type Interval, placeWithin } from "./figures";
import { FailureNotice } from "./Notices";
import { Paged } from "./Paged";
import { Section } from "./Section";
import { signOf } from "./Timing";

/** Each attempt of a request, drawn at its place within `whole`. */
export function Attempts({ attempts, whole }: { attempts: Attempt[]; whole: Detail }) {
  const labels = useLabels();
  return (
    <Section title={labels.attempts}>
      {attempts.length === 0 && <NotRecorded />}
      <Paged items={attempts}>
        {(attempt, index) => (
          <div class="inspector-attempt">
            <div class="inspector-attempt-title">
              {labels.attempt(index + 1)} <StatusMark status={attempt.status} />{" "}
              <span class="mono">
                {ifRecorded(durationOf(attempt), (ms) => signOf(whole) + formatDuration(ms)) ?? (
                  <NotRecorded />
                )}
              </span>
            </div>
            {attempts.length > 1 && <Track attempt={attempt} whole={whole} />}
            <FailureNotice failure={attempt.failure} />
            {attempt.discarded && (
              <Payload title={labels.discarded} text={attempt.discarded} as="plain" brief />
            )}
            {attempt.retry_delay_ms !== null && (
              <p class="inspector-note">{labels.retryDelay(formatDuration(attempt.retry_delay_ms))}</p>
            )}
          </div>
        )}
      </Paged>
    </Section>
  );
}

function Track({ attempt, whole }: { attempt: Attempt; whole: Interval }) {
  const place = placeWithin(attempt, whole);
  return (
    place && (
      <div class="inspector-track">
        <span
          data-status={attempt.status}
          style={{ marginLeft: `${place.offset * 100}%`, width: `${place.length * 100}%` }}
        />
      </div>
    )
  );
}
