const GAP = 14;

let box: HTMLElement | undefined;

const element = (tag: string, textContent: string) =>
  Object.assign(document.createElement(tag), { textContent });
const textOf = (value: unknown) =>
  typeof value === "object" && !(value instanceof Date) ? JSON.stringify(value) : String(value);

/** What a mark says about itself, as text. With nothing to say, it hides. */
export function showTooltip({ clientX, clientY }: MouseEvent, value: unknown, hint: string | null): void {
  box ??= document.body.appendChild(Object.assign(document.createElement("div"), { role: "tooltip" }));
  const lines: HTMLElement[] = [];
  if (value && typeof value === "object") {
    const list = document.createElement("dl");
    for (const [name, each] of Object.entries(value))
      if (!name.startsWith("_")) list.append(element("dt", name), element("dd", textOf(each)));
    lines.push(list);
  } else if (value != null && value !== "") lines.push(element("div", textOf(value)));
  if (hint) lines.push(element("p", hint));
  box.replaceChildren(...lines);
  box.hidden = lines.length === 0;
  const place = (at: number, size: number, room: number) =>
    `${Math.max(0, at + GAP + size > room ? at - GAP - size : at + GAP)}px`;
  box.style.left = place(clientX, box.offsetWidth, document.documentElement.clientWidth);
  box.style.top = place(clientY, box.offsetHeight, innerHeight);
}

export function hideTooltip(): void {
  if (box) box.hidden = true;
}
