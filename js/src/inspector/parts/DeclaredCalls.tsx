import { CallLine } from "../../common/CallLine";
import type { DeclaredCall } from "../../source/protocol";
import { useLabels } from "../labels";
import { Payload } from "../payload/Payload";
import { LinkButton } from "./Links";
import { Paged } from "./Paged";
import { Section } from "./Section";

/** A reply's calls. One that never ran has no record to link to, so its arguments are shown here. */
export function DeclaredCalls({ calls }: { calls: DeclaredCall[] }) {
  const labels = useLabels();
  if (calls.length === 0) return null;
  return (
    <Section title={labels.declaredCalls}>
      <Paged items={calls}>
        {(call) =>
          call.link ? (
            <LinkButton link={call.link} />
          ) : (
            <>
              {call.summary && (
                <p class="inspector-link">
                  <CallLine name={call.name} summary={call.summary} />{" "}
                  <span class="status">{labels.notRun}</span>
                </p>
              )}
              <Payload title={labels.tab.payload} text={call.arguments} as="data" brief />
            </>
          )
        }
      </Paged>
    </Section>
  );
}
