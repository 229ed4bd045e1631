import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "../common/Icon";
import { useKernelPhrase } from "../common/kernelPhrases";
import { useCommonLabels } from "../common/labels";
import { type Pen, useBoard } from "./context";
import type { Draft } from "./drafts";
import { useNoteLabels } from "./labels";

const MOST_OFFERED = 6;

/** The control that has the focus is about to go, and the panel around it must keep that. */
export function holdFocus({ currentTarget }: Event): void {
  (currentTarget as Element)
    .closest<HTMLElement>("[role=dialog], .shell-side")
    ?.focus({ preventScroll: true });
}

/** It saves whenever the focus or the selection leaves it. */
export function Editor({
  draft,
  pen,
  children,
}: {
  draft: Draft;
  pen: Pen;
  children: preact.ComponentChildren;
}) {
  const labels = useNoteLabels();
  const common = useCommonLabels();
  const phrase = useKernelPhrase();
  const { notes } = useBoard();
  const { drafts } = pen;
  const form = useRef<HTMLFieldSetElement>(null);
  const { status, removed } = draft;

  useLayoutEffect(() => {
    const list = form.current?.closest(".shell")?.querySelector(".notes-menu [role=dialog]");
    // The list lies over the inspector, which may show the same draft.
    if (pen.focused.current !== draft || (list && !list.contains(form.current))) return;
    pen.focused.current = null;
    form.current?.querySelector<HTMLElement>(draft.label ? "textarea" : "input")?.focus();
  });
  useLayoutEffect(() => () => void drafts.save(draft, true), [draft]);

  function done(event: Event): void {
    event.preventDefault();
    event.stopPropagation();
    holdFocus(event);
    if (form.current?.closest(".shell-side")) pen.leave();
    void drafts.save(draft, true);
  }

  const typed = draft.label.trim().toLowerCase();
  const known = [...new Set([...notes.flatMap(({ label }) => label ?? []), ...pen.labels])];
  const matching = known.includes(draft.label)
    ? known
    : known.filter((each) => each.toLowerCase().includes(typed));
  const offered = matching.slice(0, MOST_OFFERED);
  const action = (text: string, act: () => void) => (
    <button
      type="button"
      class="link"
      onClick={(event) => {
        // First, or the focus would leave and save what is to be discarded.
        act();
        holdFocus(event);
      }}
    >
      {text}
    </button>
  );

  return (
    <fieldset
      ref={form}
      class="note note-editor"
      aria-label={labels.annotate}
      data-status={status}
      // Safari gives a clicked button no focus.
      tabIndex={-1}
      onFocusOut={({ currentTarget, relatedTarget }) => {
        if (!currentTarget.contains(relatedTarget as Node | null) && status === "edited")
          void drafts.save(draft);
      }}
      onKeyDown={(event) => {
        const isMeant = event.ctrlKey || event.metaKey;
        if (event.isComposing) return event.stopPropagation();
        if (event.key === "s" && isMeant) void drafts.save(draft);
        const enters = event.key === "Enter" && (isMeant || event.target instanceof HTMLInputElement);
        if (enters || event.key === "Escape") done(event);
      }}
    >
      {children}
      <div class="note-head">
        <input
          aria-label={labels.label}
          placeholder={labels.label}
          autocomplete="off"
          spellcheck={false}
          value={draft.label}
          onInput={(event) => drafts.type(draft, { label: event.currentTarget.value })}
        />
        {pen.author && <span class="note-author">{labels.as(pen.author)}</span>}
      </div>
      {offered.length > 0 && (
        // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls
        <div class="note-offers" role="group" aria-label={labels.inUse}>
          {offered.map((label) => (
            <button
              key={label}
              type="button"
              class="note-label"
              aria-pressed={label === draft.label}
              onClick={() => {
                drafts.type(draft, { label: label === draft.label ? "" : label });
                form.current?.querySelector("textarea")?.focus();
                void drafts.save(draft);
              }}
            >
              <span>{label}</span>
            </button>
          ))}
        </div>
      )}
      <textarea
        aria-label={labels.note}
        placeholder={labels.notePrompt}
        rows={3}
        value={draft.note}
        onInput={(event) => drafts.type(draft, { note: event.currentTarget.value })}
      />
      {draft.error && (
        <p class="note-error" role="alert">
          {phrase(draft.error)} {drafts.areKept && labels.kept}
        </p>
      )}
      <div class="note-foot">
        <span class="note-status" role="status" title={pen.file} data-status={status}>
          {status === "saved" && <Icon name="check" />}
          {status === "failed" && <Icon name="warning" />}
          {labels.status[status]}
        </span>
        {(status === "edited" || status === "failed") && action(labels.discard, () => drafts.discard(draft))}
        {status === "saved" && action(labels.remove, () => drafts.remove(draft))}
        {status === "removed" &&
          removed &&
          action(labels.undo, () => {
            drafts.type(draft, removed);
            void drafts.save(draft);
          })}
        <button type="button" class="note-done" onClick={done}>
          {status === "failed" ? labels.retry : status === "new" ? common.close : labels.done}
        </button>
      </div>
    </fieldset>
  );
}
