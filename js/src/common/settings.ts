import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Look } from "../source/protocol";

interface Settings {
  lang: Look["lang"];
  /** An IANA zone. */
  tz: string;
  dark: boolean;
}

export const SettingsContext = createContext<Settings>({ lang: "en", tz: "UTC", dark: false });

export function settingsOf({ lang, tz }: Pick<Look, "lang" | "tz">, dark: boolean): Settings {
  return { lang, dark, tz: tz ?? Intl.DateTimeFormat().resolvedOptions().timeZone };
}

export function useSettings(): Settings {
  return useContext(SettingsContext);
}

/** Makes a hook that gives an area's labels in the view's language. */
export function defineLabels<T>(en: T, zh: NoInfer<T>): () => T {
  return () => (useSettings().lang === "zh" ? zh : en);
}
