/** Marks the line of the table of contents that the reader has reached. */
export function markPlaceInContents(el: HTMLElement): void {
  const links = [...el.querySelectorAll("nav a")];
  const targets = links.map((link) => document.getElementById(link.getAttribute("href")?.slice(1) ?? ""));
  function mark(): void {
    const passed = (target: Element | null) => target && target.getBoundingClientRect().top < innerHeight / 4;
    const reached = links[targets.findLastIndex(passed)];
    for (const link of links) link.ariaCurrent = link === reached ? "location" : null;
  }
  addEventListener("scroll", mark, { passive: true });
  mark();
}
