import { useEffect, useRef, useState } from "preact/hooks";
import type { Exported, ExportFormat, PersonalKind } from "../source/protocol";
import type { DataSource } from "../source/source";
import { fetchExport, save } from "./download";

type ExportState =
  /** `fetched` is the share of the file that has arrived, and null while the kernel writes it. */
  | { phase: "busy"; format: ExportFormat; fetched: number | null }
  | { phase: "done"; file: Exported }
  | { phase: "failed"; message: string };

export interface Exporter {
  source: DataSource;
  state: ExportState | null;
  /** What to mask besides credentials. */
  also: PersonalKind[];
  setAlso(also: PersonalKind[]): void;
  start(format: ExportFormat): void;
  /** Cancels the work, or dismisses its outcome. */
  end(): void;
}

export function useExport(source: DataSource): Exporter {
  const [state, setState] = useState<ExportState | null>(null);
  const [also, setAlso] = useState<PersonalKind[]>([]);
  const running = useRef<AbortController | null>(null);
  useEffect(() => () => running.current?.abort(), []);

  async function start(format: ExportFormat): Promise<void> {
    running.current?.abort();
    running.current = new AbortController();
    const { signal } = running.current;
    const show = (next: ExportState | null) => signal.aborted || setState(next);
    show({ phase: "busy", format, fetched: null });
    try {
      const result = await fetchExport(source, { format, also }, signal, (fetched) =>
        show({ phase: "busy", format, fetched }),
      );
      if (result) save(result.content, result.file.file_name);
      show(result && { phase: "done", file: result.file });
    } catch (error) {
      show({ phase: "failed", message: (error as Error).message });
    }
  }

  function end(): void {
    running.current?.abort();
    setState(null);
  }

  return { source, state, also, setAlso, start, end };
}
