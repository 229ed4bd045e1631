import type { Detail } from "../../source/protocol";
import { useLabels } from "../labels";
import { Payload } from "../payload/Payload";

export function AgentState({ detail }: { detail: Detail }) {
  return <Payload title={useLabels().agentState} text={detail.state} as="data" />;
}
