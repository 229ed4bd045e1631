import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import { useCommonLabels } from "../common/labels";
import { IsRegex } from "../common/Marked";
import { SettingsContext, settingsOf } from "../common/settings";
import { useShellLabels } from "../shell/labels";
import { useHeldFocus } from "../shell/useHeldFocus";
import { CostChart } from "./CostChart";
import { NoLines, NoSessions } from "./Empty";
import { List } from "./List";
import { useLabels } from "./labels";
import { OpenPane } from "./OpenPane";
import type { Change, OpenCall, SessionLine } from "./protocol";
import { Search } from "./Search";
import { Status } from "./Status";
import type { Act, BrowserSource, Embed } from "./source";
import { Ticked } from "./Ticked";
import { Toolbar } from "./Toolbar";
import { Totals } from "./Totals";

interface Props {
  source: BrowserSource;
  hostIsDark: boolean;
  embed: Embed;
}

export function Browser({ source, hostIsDark, embed }: Props) {
  const [, setCurrent] = useState(source.current);
  useLayoutEffect(() => source.subscribe(() => setCurrent(source.current)), [source]);
  const { look, zone } = source.current.frame;
  const dark = look.theme === "auto" ? hostIsDark : look.theme === "dark";
  const settings = useMemo(() => settingsOf(look, dark), [look.lang, look.tz, dark]);
  // The kernel counts days, and cannot know the page's zone. One that it does not know leaves them in UTC.
  useEffect(
    () => void (settings.tz !== zone && source.call("zone", settings.tz).catch(() => {})),
    [settings.tz],
  );
  return (
    <SettingsContext.Provider value={settings}>
      <Shell source={source} embed={embed} dark={dark} current={source.current} />
    </SettingsContext.Provider>
  );
}

type ShellProps = Omit<Props, "hostIsDark"> & { dark: boolean; current: BrowserSource["current"] };

function Shell({ source, embed, dark, current: { frame, link } }: ShellProps) {
  const labels = { ...useShellLabels(), close: useCommonLabels().close, opening: useLabels().opening };
  const shell = useRef<HTMLDivElement>(null);
  const grid = useRef<HTMLDivElement>(null);
  const search = useRef<HTMLInputElement>(null);
  const [error, setError] = useState<string | null>(null);
  const [ticked, setTicked] = useState<SessionLine[]>([]);
  const [isOpening, setOpening] = useState(false);
  const { look, controls, opened, bars } = frame;
  const focusList = () => grid.current?.focus({ preventScroll: true });
  useHeldFocus(shell, focusList);

  const act: Act = (op, args) => source.call(op, args).catch(({ message }) => void setError(message));
  const change = (change: Change) => act("update", { change });

  async function open(call: OpenCall): Promise<void> {
    if (isOpening) return;
    setError(null);
    setOpening(true);
    await act("open", call);
    // After the render, which tells the pane that it may take the focus.
    requestAnimationFrame(() => setOpening(false));
  }

  const show = (sessions: string[]) => open({ sessions, key: null, searches: false });
  const ticks = ticked.map(({ session }) => session);

  function tick(line: SessionLine): void {
    const others = ticked.filter(({ session }) => session !== line.session);
    setTicked(others.length < ticked.length ? others : [...ticked.slice(-1), line]);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!(event.key === "s" && (event.ctrlKey || event.metaKey))) event.stopPropagation();
    if (event.key !== "/" || event.target === search.current || opened) return;
    event.preventDefault();
    search.current?.select();
  }

  return (
    <div
      ref={shell}
      class="app shell sessions"
      data-theme={dark ? "dark" : "light"}
      lang={look.lang}
      style={{ height: `${frame.sessions ? look.height : Math.min(look.height, 400)}px` }}
      tabIndex={-1}
      onKeyDown={onKeyDown}
    >
      {/* It stays laid out under what is open, and so keeps its place. */}
      <div class="sessions-home" inert={opened !== null}>
        {frame.sessions === 0 ? (
          <NoSessions places={frame.places} />
        ) : (
          <IsRegex.Provider value={controls.regex}>
            <Totals frame={frame} />
            {bars && (
              <CostChart
                bars={bars}
                range={controls.time_range}
                onBrush={(time_range) => change({ time_range })}
              />
            )}
            <Toolbar
              frame={frame}
              search={<Search frame={frame} act={act} input={search} onLeave={focusList} />}
              onChange={change}
            />
            <div class="shell-body">
              <List
                key={controls.tab}
                frame={frame}
                act={act}
                grid={grid}
                ticked={ticks}
                onTick={tick}
                onOpen={open}
              />
              {frame.lines === 0 && (
                <NoLines frame={frame} onClear={() => change({ query: "", time_range: null })} />
              )}
            </div>
            {ticked.length > 0 && <Ticked ticked={ticked} onUntick={tick} onCompare={() => show(ticks)} />}
          </IsRegex.Provider>
        )}
        <Status source={source} frame={frame} act={act} onOpen={(session) => show([session])} />
      </div>
      {opened && (
        <OpenPane
          key={JSON.stringify(opened)}
          source={source}
          opened={opened}
          embed={embed}
          takesFocus={isOpening}
          onBack={() => act("open", { sessions: [], key: null, searches: false })}
          onCompare={show}
        />
      )}
      <div class="shell-notices">
        {error && link !== "gone" && (
          <div class="floating" role="alert">
            <span>{error}</span>
            <button type="button" class="button" aria-label={labels.close} onClick={() => setError(null)}>
              <Icon name="close" />
            </button>
          </div>
        )}
        {!opened?.view && (link !== "ready" || isOpening) && (
          <div class="floating" role="status">
            {isOpening && link !== "gone" ? labels.opening : link !== "ready" && labels[link]}
          </div>
        )}
      </div>
    </div>
  );
}
