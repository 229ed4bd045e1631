export interface Pending {
  figure: HTMLElement;
  /** Enough for paper, which waits for nothing. */
  open(): Promise<unknown>;
  draw(): Promise<unknown>;
}

const NEAR = "400px";
const REST_AFTER_MS = 300;

const pause = (ms = 0) => new Promise((resolve) => setTimeout(resolve, ms));

/** A view measures itself in one frame, and has its rows in the next. A page out of sight gets no frames. */
async function painted(): Promise<void> {
  const frames = new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame));
  await Promise.race([frames, pause(REST_AFTER_MS)]);
  await pause();
}

/** Draws each figure as it comes into sight, one at a time, and the others when there is nothing else to do. */
export function inTurn(all: Pending[]): void {
  const byFigure = new Map(all.map((each) => [each.figure as Element, each]));
  let queue = Promise.resolve();

  function add(figure: HTMLElement, work: () => Promise<unknown>): Promise<void> {
    queue = queue.then(async () => {
      await work().catch((error: Error) => fail(figure, error));
      await painted();
    });
    return queue;
  }

  const observer = new IntersectionObserver(
    (entries) => {
      const near = entries.filter((entry) => entry.isIntersecting);
      const distance = ({ boundingClientRect: { top } }: IntersectionObserverEntry) => Math.abs(top);
      for (const { target } of near.sort((a, b) => distance(a) - distance(b))) {
        const { figure, draw } = byFigure.get(target) as Pending;
        observer.unobserve(figure);
        void add(figure, draw);
      }
    },
    { rootMargin: NEAR },
  );
  for (const { figure } of all) observer.observe(figure);

  void painted().then(async () => {
    await queue;
    await pause(REST_AFTER_MS);
    for (const { figure, open } of all) await add(figure, open);
    // For the keyboard, a screen reader and the browser's own search.
    for (const { figure, draw } of all) await add(figure, draw).then(() => pause(REST_AFTER_MS));
  });
}

/** The figure's static form shows in its place. */
function fail(figure: HTMLElement, { message }: Error): void {
  if ("failed" in figure.dataset) return;
  figure.dataset.failed = "";
  figure.append(Object.assign(document.createElement("p"), { role: "alert", textContent: message }));
}
