// Line drawings on a grid of 16.
import { button } from "./dom";

const PATHS = {
  chevron: "M6 3.5 10.5 8 6 12.5",
  close: "M4 4l8 8M12 4l-8 8",
  columns: "M2.5 3h11v10h-11zM6.2 3v10M9.8 3v10",
  down: "M3.5 6 8 10.5 12.5 6",
  download: "M8 2.5v8M4.5 7.5 8 11l3.5-3.5M3 13.5h10",
  fit: "M2.5 3v10M13.5 3v10M5 8h6M6.5 6 4.7 8l1.8 2M9.5 6l1.8 2-1.8 2",
  help: "M5.6 5.8a2.4 2.4 0 1 1 3.6 2.1C8.4 8.4 8 8.8 8 9.8M8 12.5v.1",
  minus: "M3.5 8h9",
  pin: "M5.5 2.5h5M6.3 2.5v4L4 9.5h8l-2.3-3v-4M8 9.5v4.5",
  plot: "M2 12h3V7h3v3h3V4h3",
  plus: "M3.5 8h9M8 3.5v9",
  theme: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zv11M9.5 3v10M11 3.7v8.6M12.3 5v6",
  up: "M3.5 10 8 5.5l4.5 4.5",
  warning: "M8 2.5 14 13H2zM8 6.5v3M8 11.2v.1",
};
const SVG = "http://www.w3.org/2000/svg";

export type IconName = keyof typeof PATHS;

export function icon(name: IconName): SVGElement {
  const svg = document.createElementNS(SVG, "svg");
  const path = document.createElementNS(SVG, "path");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.classList.add("icon");
  svg.ariaHidden = "true";
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}

export function iconButton(name: IconName, title: string, onclick: () => void) {
  const properties = { className: `plain ${name}`, ariaLabel: title };
  return Object.assign(button(icon(name), title, onclick), properties);
}
