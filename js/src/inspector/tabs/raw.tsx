import type { Detail } from "../../source/protocol";
import { useLabels } from "../labels";
import { LeftOutNotice } from "../parts/Notices";
import { Payload } from "../payload/Payload";

export function Raw({ detail }: { detail: Detail }) {
  const labels = useLabels();
  if (!detail.raw) return <LeftOutNotice text={labels.rawLeftOut} option="include_raw" />;
  return <Payload title={labels.rawEvents} text={detail.raw} as="data" />;
}
