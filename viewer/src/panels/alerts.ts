// What concerns the whole page: a server that is gone, an index that failed, a request that did.
import { failure, isConnected } from "../api/client";
import { el, fill } from "../base/dom";
import { icon, iconButton } from "../base/icons";
import { afterPause } from "../base/schedule";
import { watch } from "../base/signal";
import { status } from "../state/trace";

const TOAST_MILLISECONDS = 8000;
const GONE =
  "The server does not answer. If tracelathe view was stopped, start it again; " +
  "to get this view back, add this address's part from # on to the new one.";

export function banner(): HTMLElement {
  const element = el("div", { className: "banner", role: "alert" });
  watch([isConnected, status], () => {
    const error = status.value?.error;
    const text = !isConnected.value ? GONE : error && `Indexing ended early: ${error}`;
    element.hidden = !text;
    fill(element, icon("warning"), text);
  });
  return element;
}

export function toast(): HTMLElement {
  const element = el("div", { className: "toast", role: "alert" });
  const dismiss = () => failure.set(null);
  failure.onChange(afterPause(TOAST_MILLISECONDS, dismiss));
  watch([failure], () => {
    element.hidden = !failure.value;
    fill(
      element,
      icon("warning"),
      el("span", {}, failure.value?.message),
      iconButton("close", "Dismiss", dismiss),
    );
  });
  return element;
}
