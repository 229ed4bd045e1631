import type { Detail } from "../../source/protocol";
import { useLabels } from "../labels";
import { Payload } from "../payload/Payload";

export function Raw({ detail }: { detail: Detail }) {
  return <Payload title={useLabels().rawEvents} text={detail.raw} as="data" />;
}
