/** What is typed, from the first key until the kernel says that it is on the disk. */

import type { AnnotateCall, Note, NoteTarget } from "../source/protocol";

export interface Words {
  label: string;
  note: string;
}

export interface Draft extends Words {
  name: string;
  target: NoteTarget;
  /** The annotation that it takes the place of, and what that says. */
  replaces: string | null;
  stored: Words;
  status: "new" | "edited" | "saving" | "saved" | "removed" | "failed";
  error: string | null;
  /** It goes once it is saved. */
  isClosing: boolean;
  /** What Undo brings back. */
  removed: Words | null;
}

const NOTHING: Words = { label: "", note: "" };
const MOST_KEPT_ROWS = 200;

const wordsOf = (note: Note): Words => ({ label: note.label ?? "", note: note.note ?? "" });
const areSame = (a: Words, b: Words) => a.label.trim() === b.label.trim() && a.note === b.note;
export const isSameTarget = (a: NoteTarget, b: NoteTarget) =>
  a.until === b.until && a.keys.join("\n") === b.keys.join("\n");

export class Drafts {
  all: Draft[] = [];
  /** The annotation that was saved last. */
  latest: string | null = null;
  /** False where the browser forbids storage, or has no room. */
  areKept = true;
  private readonly prefix: string;

  constructor(
    session: string,
    private readonly send: (call: AnnotateCall) => Promise<string | null>,
    private readonly onChange: () => void,
  ) {
    this.prefix = `trajledger-draft-1:${session}:`;
  }

  /** Takes up what an earlier page left, unless it was saved after all. */
  restore(own: Note[]): void {
    this.withStorage(() => {
      for (const key of Object.keys(localStorage).filter((each) => each.startsWith(this.prefix))) {
        const kept: Draft = JSON.parse(localStorage.getItem(key) ?? "");
        const same = own.filter(({ target }) => isSameTarget(target, kept.target));
        if (same.some((note) => areSame(wordsOf(note), kept))) localStorage.removeItem(key);
        else this.all.push({ ...kept, status: "edited", error: null, isClosing: false });
      }
    });
  }

  open(target: NoteTarget, note: Note | undefined): Draft {
    const begun = this.all.find(
      (each) => each.replaces === note?.id || (!note && isSameTarget(each.target, target)),
    );
    if (begun) return Object.assign(begun, { isClosing: false });
    const stored = note ? wordsOf(note) : NOTHING;
    const draft: Draft = {
      ...{ name: Math.random().toString(36).slice(2), target, replaces: note?.id ?? null, stored, ...stored },
      ...{ status: note ? "saved" : "new", error: null, isClosing: false, removed: null },
    };
    this.all.push(draft);
    this.onChange();
    return draft;
  }

  type(draft: Draft, words: Partial<Words>): void {
    Object.assign(draft, words, { isClosing: false, removed: null });
    if (draft.status !== "saving") draft.status = this.restingStatus(draft);
    this.changed(draft);
  }

  async save(draft: Draft, closes = false): Promise<void> {
    if (!this.all.includes(draft)) return;
    draft.isClosing ||= closes;
    // One at a time, so that each takes the place of the one before.
    if (draft.status === "saving") return;
    while (!areSame(draft, draft.stored)) {
      const { label, note, replaces, target } = draft;
      Object.assign(draft, { status: "saving", error: null });
      this.changed(draft);
      try {
        draft.replaces = await this.send({ keys: target.keys, until: target.until, label, note, replaces });
      } catch (error) {
        Object.assign(draft, { status: "failed", error: (error as Error).message, isClosing: false });
        this.changed(draft);
        return;
      }
      draft.stored = { label, note };
      this.latest = draft.replaces;
    }
    Object.assign(draft, { status: this.restingStatus(draft), error: null });
    if (draft.isClosing) this.discard(draft);
    else this.changed(draft);
  }

  remove(draft: Draft): Promise<void> {
    const { label, note } = draft;
    this.type(draft, NOTHING);
    draft.removed = { label, note };
    return this.save(draft);
  }

  discard(draft: Draft): void {
    this.all = this.all.filter((each) => each !== draft);
    this.changed(draft);
  }

  private restingStatus(draft: Draft): Draft["status"] {
    if (!areSame(draft, draft.stored)) return "edited";
    return draft.replaces ? "saved" : draft.removed ? "removed" : "new";
  }

  private changed(draft: Draft): void {
    const target = { ...draft.target, rows: draft.target.rows.slice(0, MOST_KEPT_ROWS) };
    this.withStorage(() => {
      if (!this.all.includes(draft) || areSame(draft, draft.stored))
        localStorage.removeItem(this.prefix + draft.name);
      else localStorage.setItem(this.prefix + draft.name, JSON.stringify({ ...draft, target }));
    });
    this.onChange();
  }

  private withStorage(work: () => void): void {
    try {
      work();
      this.areKept = true;
    } catch {
      this.areKept = false;
    }
  }
}
