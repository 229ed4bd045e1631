// biome-ignore-all lint/suspicious/noControlCharactersInRegex: terminal escapes are control characters
import Anser from "anser";

const HUES = ["red", "yellow", "green", "cyan", "blue", "magenta"] as const;
type Hue = (typeof HUES)[number] | "grey";

export interface Run {
  text: string;
  colour: Hue | null;
  background: Hue | null;
  decorations: string[];
}

const STYLE = /\x1b\[[\d;]*m/g;
const COMMAND_STRING = /\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?/g;
const OTHER_ESCAPE = /\x1b(?!\[[\d;]*m)(?:\[[0-?]*[ -/]*[@-~]?|[ -/]*[0-~])?/g;
const CONTROL = /[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f]/g;

/** Splits terminal output into styled runs. `before` is earlier output whose styles may still hold. */
export function terminalRuns(output: string, before = ""): Run[] {
  const inForce = before.match(STYLE)?.join("") ?? "";
  const styled = output
    .replace(COMMAND_STRING, "")
    .replace(OTHER_ESCAPE, "")
    .replace(CONTROL, "")
    .replace(/\r\n?/g, "\n");
  return Anser.ansiToJson(inForce + styled, { remove_empty: true }).map((entry) => ({
    text: entry.content,
    colour: entry.fg ? hueOf(entry.fg) : null,
    background: entry.bg ? (hueOf(entry.bg) ?? "grey") : null,
    decorations: entry.decorations,
  }));
}

/**
 * The nearest of our own hues to an "r, g, b" colour, which was chosen for an unknown background.
 * Black and white become the ordinary ink.
 */
function hueOf(rgb: string): Hue | null {
  const [red = 0, green = 0, blue = 0] = rgb.split(",").map(Number);
  const brightest = Math.max(red, green, blue);
  if (brightest - Math.min(red, green, blue) < 40) return brightest > 60 && brightest < 190 ? "grey" : null;
  const angle = Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue);
  return HUES.at(Math.round((angle * 3) / Math.PI)) ?? null;
}
