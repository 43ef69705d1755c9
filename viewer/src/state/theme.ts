// Light or dark: the system's choice, unless the user has switched. A shared link leaves it alone.
import { Signal } from "../base/signal";

const KEY = "tracelathe-theme";
const NAMES = [
  "text",
  "faint",
  "line",
  "grid",
  "panel",
  "raised",
  "accent",
  "danger",
  "a",
  "b",
] as const;
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

type Palette = Record<(typeof NAMES)[number], string>;

function systemTheme(): string {
  return systemIsDark.matches ? "dark" : "light";
}

function apply(): Palette {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem(KEY) ?? systemTheme();
  const style = getComputedStyle(root);
  const colors = NAMES.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]);
  return Object.fromEntries(colors) as Palette;
}

/** The style sheet's colours, for canvases. */
export const palette = new Signal(apply());

export function switchTheme(): void {
  const other = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (other === systemTheme()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, other);
  palette.set(apply());
}

systemIsDark.addEventListener("change", () => palette.set(apply()));
