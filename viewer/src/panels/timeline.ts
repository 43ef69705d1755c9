// The upper half of the page: the overview, the ruler and the lanes, with their controls.
import { button, el } from "../base/dom";
import { icon, iconButton } from "../base/icons";
import { length } from "../base/range";
import { watch } from "../base/signal";
import { showDuration, status } from "../state/trace";
import { view } from "../state/view";
import { currentWindow, zoom } from "../state/window";
import { openLanePicker } from "./lane_picker";
import { LanesPanel } from "./lanes";
import { OverviewStrip } from "./overview";
import { ruler } from "./ruler";

function zoomControls(): HTMLElement {
  const size = el("output", {
    className: "window-size",
    title: "The length of the window",
    ariaLive: "off",
  });
  watch([view.window, status], () => (size.value = showDuration(length(currentWindow()))));
  return el(
    "div",
    "corner",
    iconButton("minus", "Zoom out (S)", () => zoom(2)),
    size,
    iconButton("plus", "Zoom in (W)", () => zoom(0.5)),
    iconButton("fit", "Show everything (0)", () => view.window.set(null)),
  );
}

export class Timeline {
  readonly lanes = new LanesPanel();
  readonly addButton = button([icon("plus"), "Add lanes"], "Tasks, counters and fields (L)", () =>
    openLanePicker(this.addButton),
  );
  readonly element = el(
    "section",
    { className: "timeline", ariaLabel: "Timeline" },
    el("div", "strip", zoomControls(), new OverviewStrip().element),
    el("div", "strip", el("div", "corner", this.addButton), ruler()),
    this.lanes.element,
  );
}
