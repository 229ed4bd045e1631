function isDark(el: HTMLElement): boolean {
  const { body, documentElement } = document;
  const { jpThemeLight, vscodeThemeKind, theme } = body.dataset;
  if (jpThemeLight) return jpThemeLight === "false";
  if (vscodeThemeKind) return !vscodeThemeKind.includes("light");
  const named = theme ?? documentElement.getAttribute("theme");
  return body.matches(".dark, .quarto-dark") || (named ?? getComputedStyle(el).colorScheme) === "dark";
}

/** Reports the notebook's theme now and on each change. `prefers-color-scheme` does not follow it. */
export function watchHostTheme(el: HTMLElement, onChange: (dark: boolean) => void): () => void {
  let dark = isDark(el);
  const observer = new MutationObserver(() => {
    if (dark === isDark(el)) return;
    dark = !dark;
    onChange(dark);
  });
  for (const node of [document.documentElement, document.body]) observer.observe(node, { attributes: true });
  onChange(dark);
  return () => observer.disconnect();
}
