import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { SettingsContext, settingsOf } from "../common/settings";
import { useShellLabels } from "../shell/labels";
import { useHeldFocus } from "../shell/useHeldFocus";
import type { ComparisonFrame, PairedRowsCall } from "../source/protocol";
import type { Published } from "../source/source";
import type { Ask } from "./ask";
import { Compare } from "./Compare";

export interface ComparisonSource {
  readonly current: { frame: ComparisonFrame; link: Published["link"] };
  subscribe(listener: () => void): () => void;
  call: Ask;
}

/** A comparison that is a cell's output. */
export function Standalone({ source, hostIsDark }: { source: ComparisonSource; hostIsDark: boolean }) {
  const shell = useRef<HTMLDivElement>(null);
  const { theme, lang, tz, height } = source.current.frame.look;
  const dark = theme === "auto" ? hostIsDark : theme === "dark";
  const settings = useMemo(() => settingsOf({ lang, tz }, dark), [dark]);
  const ask = useMemo(() => frameFirst(source), []);
  useHeldFocus(shell, () => shell.current?.querySelector<HTMLElement>(".compare-grid")?.focus());
  return (
    <SettingsContext.Provider value={settings}>
      <div
        ref={shell}
        class="app shell"
        data-theme={dark ? "dark" : "light"}
        lang={lang}
        style={{ height: `${height}px` }}
        tabIndex={-1}
        // Only the key that saves the notebook reaches it.
        onKeyDown={(event) =>
          (event.key === "s" && (event.ctrlKey || event.metaKey)) || event.stopPropagation()
        }
      >
        <Compare ask={ask} />
        <KernelNotice source={source} />
      </div>
    </SettingsContext.Provider>
  );
}

function KernelNotice({ source }: { source: ComparisonSource }) {
  const labels = useShellLabels();
  const [link, setLink] = useState(source.current.link);
  useEffect(() => source.subscribe(() => setLink(source.current.link)), []);
  return (
    <div class="shell-notices">
      {link !== "ready" && (
        <div class="floating" role="status">
          {labels[link]}
        </div>
      )}
    </div>
  );
}

/** What the frame holds needs no kernel, which later cells may keep busy. */
function frameFirst(source: ComparisonSource): Ask {
  const { outline, start, rows } = source.current.frame;
  return (async (op, args) => {
    if (op === "outline") return outline;
    if (op === "rows") {
      const call = args as PairedRowsCall;
      const [from, to] = [call.start - start, Math.min(call.start + call.count, outline.rows) - start];
      if (from >= 0 && to <= rows.length) return rows.slice(from, to);
    }
    return source.call(op, args);
  }) as Ask;
}
