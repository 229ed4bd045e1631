/**
 * The address names the view that was used last, as `#view-2&state=…`, so that a copied link is about one view.
 * The history's entry holds the states of all, so that reload, Back and Forward restore each.
 */

import { type Address, changeHistory } from "../report/address";

/** `key` is a record to open, and `state` a view's own fragment. */
export function parseLink(fragment: string): { id: string; key: string | null; state: string | null } {
  const [, id = "", rest = ""] = /^#?([^&]*)&?(.*)$/s.exec(fragment) ?? [];
  const key = rest.startsWith("key=") ? new URLSearchParams(rest).get("key") : null;
  return { id: decoded(id), key, state: rest && key === null ? `#${rest}` : null };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export class ArticleAddress {
  private states: Record<string, string> = {};
  /** Whether the entry is new, as after a pasted link, and no return to an earlier one. */
  private isArrival = false;
  private readonly views = new Map<string, Address>();

  constructor() {
    this.enter();
    addEventListener("popstate", () => this.enter());
  }

  onArrival(follow: (fragment: string) => unknown): void {
    const check = () => this.isArrival && follow(location.hash);
    addEventListener("popstate", check);
    check();
  }

  push(fragment: string): void {
    changeHistory("pushState", this.states, fragment);
  }

  of(id: string): Address {
    const address = this.views.get(id) ?? this.addressOf(id);
    this.views.set(id, address);
    return address;
  }

  private enter(): void {
    const { id, state } = parseLink(location.hash);
    this.isArrival = history.state === null;
    this.states = { ...(history.state ?? this.states), ...(state && { [id]: state }) };
    changeHistory("replaceState", this.states, location.href);
  }

  private addressOf(id: string): Address {
    const fragment = () => this.states[id] ?? "";
    let known = fragment();
    const write: Address["write"] = (own, how) => {
      known = own;
      this.states = { ...this.states, [id]: own };
      changeHistory(how, this.states, `#${id}&${own.slice(1)}`);
    };
    return {
      fragment: () => (known = fragment()),
      write,
      settle(own) {
        const link = parseLink(location.hash);
        if (link.id === id && link.state) write(own, "replaceState");
      },
      onChange: (listener) => addEventListener("popstate", () => fragment() === known || listener()),
    };
  }
}
