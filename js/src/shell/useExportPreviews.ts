import { useEffect, useState } from "preact/hooks";
import type { ExportPreview, ExportPreviewCall, PersonalKind } from "../source/protocol";
import type { DataSource } from "../source/source";

export type Scope = ExportPreviewCall["scope"];
type Previews = Partial<Record<Scope, ExportPreview>> & { error?: string };

export const SCOPES: Scope[] = ["view", "session"];

/** Has the kernel count what each export would hold, and cancels that when the menu closes. */
export function useExportPreviews(source: DataSource, also: PersonalKind[], filters: string): Previews {
  const [previews, setPreviews] = useState<Previews>({});
  useEffect(() => {
    const id = Math.random().toString(36).slice(2);
    let [isWanted, isDone] = [true, false];
    async function count(): Promise<void> {
      for (const scope of SCOPES) {
        const preview = isWanted && (await source.call("export_preview", { id, scope, also }));
        if (preview && isWanted) setPreviews((known) => ({ ...known, [scope]: preview }));
      }
      isDone = true;
    }
    setPreviews({});
    count().catch((error: Error) => isWanted && setPreviews({ error: error.message }));
    return () => {
      isWanted = false;
      if (!isDone) source.call("export_end", { id }).catch(() => null);
    };
  }, [source, also, filters]);
  return previews;
}
