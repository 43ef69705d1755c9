// The place for the answer to a slow request: its wait with Cancel, its error, or the answer.
import { messageOf } from "../api/client";
import { button, type Child, el, fill } from "../base/dom";
import { afterPause } from "../base/schedule";
import { onChange, type Watchable } from "../base/signal";
import { view } from "../state/view";
import { markedRange } from "../state/window";
import { busyNotice, errorNotice, notice } from "./notice";

type Question = (signal: AbortSignal) => Promise<Child[]>;

export class Answer {
  readonly element: HTMLElement;
  private running = new AbortController();

  constructor(className: string) {
    this.element = el("div", `answer ${className}`);
  }

  /** Ends the request that is running, if any. The server stops when its connection closes. */
  show(...content: Child[]): void {
    this.running.abort();
    this.element.ariaBusy = "false";
    fill(this.element, ...content);
  }

  ask(question: Question): void {
    const again = button("Run again", "", () => this.ask(question));
    const cancel = button("Cancel", "", () => this.show(notice("Cancelled.", again)));
    this.show(busyNotice("Reading the traces…", cancel));
    this.element.ariaBusy = "true";
    this.running = new AbortController();
    const { signal } = this.running;
    question(signal).then(
      (content) => signal.aborted || this.show(...content),
      (error: unknown) => signal.aborted || this.show(errorNotice(messageOf(error), again)),
    );
  }
}

/** The markers' range as parameters; none for the whole of the traces. */
export function rangeParameters(): { begin?: bigint; end?: bigint } {
  return { ...markedRange() };
}

/** Calls `run` when `inputs` have changed, but only while this tab shows. */
export function whenStale(tab: string, inputs: Watchable[], run: () => void): void {
  let isStale = true;
  const check = () => {
    if (!isStale || view.tab.value !== tab) return;
    isStale = false;
    run();
  };
  const checkSoon = afterPause(120, check);
  onChange(inputs, () => {
    isStale = true;
    checkSoon();
  });
  view.tab.onChange(check);
  check();
}
