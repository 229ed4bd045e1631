import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Icon } from "../../common/Icon";
import type { Input } from "../../source/protocol";
import { useEntity } from "../entity";
import { CallError } from "../parts/Notices";
import { Changes, DifferenceMark, NothingToCompare } from "./Changes";
import { estimatedHeight } from "./clamp";
import { contentsOf, type Entry, partOf, TOOLS_ENTRY } from "./entries";
import { InputHits } from "./InputHits";
import { useInputLabels } from "./labels";
import { MessageEntry } from "./MessageEntry";
import { Outline, Rail } from "./Outline";
import { OpenedContext } from "./opened";
import { PartLabel } from "./PartLabel";
import { SystemEntry, ToolsEntry } from "./SetupEntries";
import { useBodies } from "./useBodies";
import { type ListHandle, type Sight, VirtualList } from "./VirtualList";

/** Messages beyond the mounted ones whose bodies are fetched ahead. */
const LOOK_AHEAD = 8;

/** One input to scroll through, with its outline and jumps. */
export function Reader({ input }: { input: Input }) {
  const labels = useInputLabels();
  const contents = useMemo(() => contentsOf(input), [input]);
  const { entries, difference } = contents;
  const { previous } = input;
  const last = entries.length - 1;
  const { query } = useEntity();
  const reader = useRef<HTMLDivElement>(null);
  const list = useRef<ListHandle>(null);
  const outline = useRef<ListHandle>(null);
  const [opened] = useState(() => new Set<string>());
  const [sight, setSight] = useState<Sight>({ first: last, end: last + 1, current: last });
  // Null until it is first opened, so that showing the tab moves no focus.
  const [outlineOpen, setOutlineOpen] = useState<boolean | null>(null);
  const current = Math.min(sight.current, last);
  const reading = entries[current];

  const setup = entries.length - input.parts.length;
  const { bodyOf, error, retry } = useBodies(
    input,
    sight.first - setup - LOOK_AHEAD,
    sight.end - setup + LOOK_AHEAD,
    current - setup,
  );

  const jump = (index: number) => list.current?.jump(index);

  // Each covers the other, and cannot take the focus until it is shown.
  useLayoutEffect(() => {
    if (outlineOpen !== null) (outlineOpen ? outline : list).current?.focus();
  }, [outlineOpen]);

  const closeOutline = () => setOutlineOpen((open) => (open ? false : open));

  function goTo(index: number) {
    jump(index);
    closeOutline();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Escape" || !outlineOpen) return;
    event.preventDefault();
    closeOutline();
  }

  // The browser's own smooth scroll would aim at an end that moves as heights become known.
  function onListKeyDown(event: KeyboardEvent) {
    if (event.key !== "Home" && event.key !== "End") return;
    event.preventDefault();
    jump(event.key === "Home" ? 0 : last);
  }

  function drawEntry(index: number) {
    const entry = entries[index];
    // After the render that gives the entry its new height.
    const onReveal = () => requestAnimationFrame(() => list.current?.reveal(index));
    return (
      <>
        {previous && index === difference && <DifferenceMark previous={previous} atEnd={false} />}
        {entry?.type === "tools" && <ToolsEntry tools={input.tools} changed={!!previous?.tools_changed} />}
        {entry?.type === "system" && (
          <SystemEntry entry={entry} hasSources={input.has_sources} onReveal={onReveal} />
        )}
        {entry?.type === "message" && (
          <MessageEntry entry={entry} body={bodyOf(entry.index)} onReveal={onReveal} />
        )}
        {previous && index === last && difference === last + 1 && (
          <DifferenceMark previous={previous} atEnd />
        )}
      </>
    );
  }

  const jumps = [
    ["tools", TOOLS_ENTRY],
    ["system", contents.system],
    ["first", contents.firstMessage],
    ["latest", contents.latestMessage],
  ] as const;

  return (
    <>
      {previous ? <Changes previous={previous} contents={contents} onJump={goTo} /> : <NothingToCompare />}
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it only hears Escape from the controls within */}
      <div ref={reader} class="input-reader" data-outline={outlineOpen || undefined} onKeyDown={onKeyDown}>
        <div class="input-bar">
          <span class="input-outline-title">{labels.outline}</span>
          {reading && (
            <button
              type="button"
              class="button input-current"
              data-part={partOf(reading)}
              title={labels.outline}
              aria-expanded={!!outlineOpen}
              onClick={() => setOutlineOpen(!outlineOpen)}
            >
              <i class="input-swatch" />
              <PartLabel entry={reading} />
              <Icon name={outlineOpen ? "up" : "down"} />
            </button>
          )}
          <span class="input-aside">
            {jumps.map(([name, index]) => (
              <button
                key={name}
                type="button"
                class="button input-jump"
                title={labels.jumpNote[name]}
                disabled={index === null}
                onClick={() => goTo(index ?? 0)}
              >
                {labels.jump[name]}
              </button>
            ))}
          </span>
        </div>
        {error !== null && <CallError message={error} onRetry={retry} />}
        <div class="input-panes">
          <Rail contents={contents} current={current} onJump={jump} />
          <Outline
            contents={contents}
            current={current}
            handle={outline}
            onJump={jump}
            onDone={closeOutline}
          />
          <OpenedContext.Provider value={opened}>
            <VirtualList
              class="input-entries"
              label={labels.modelInput}
              count={entries.length}
              start={last}
              handle={list}
              estimate={(index) => estimatedHeight(charsOf(entries[index]))}
              onSight={setSight}
              onKeyDown={onListKeyDown}
            >
              {drawEntry}
            </VirtualList>
          </OpenedContext.Provider>
        </div>
      </div>
      {query && <InputHits input={input} reader={reader} onJump={jump} />}
    </>
  );
}

function charsOf(entry: Entry | undefined): number {
  if (entry?.type === "message") return entry.part.chars;
  return entry?.type === "system" ? entry.section.text.chars : 0;
}
