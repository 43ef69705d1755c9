// What stands in a panel that has nothing else to show.
import { type Child, el } from "../base/dom";
import { icon } from "../base/icons";

export function notice(title: string, ...more: Child[]): HTMLElement {
  return el("div", { className: "notice", role: "status" }, el("strong", {}, title), ...more);
}

export function busyNotice(title: string, ...more: Child[]): HTMLElement {
  const element = notice(title, ...more);
  element.classList.add("busy");
  element.prepend(el("span", "spinner"));
  return element;
}

export function errorNotice(message: string, ...more: Child[]): HTMLElement {
  const properties = { className: "notice error", role: "alert" };
  return el("div", properties, icon("warning"), el("pre", {}, message), ...more);
}
