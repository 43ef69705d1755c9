// A scroll bar for any amount of content. A browser's own needs an element as high as the content,
// and none can be as high as a hundred million rows.
import { drag, el, onPress } from "../base/dom";
import { clamp } from "../base/range";

const SMALLEST_THUMB = 28;

export class Scrollbar {
  private readonly thumb = el("div", "thumb");
  readonly element = el("div", "scrollbar", this.thumb);
  private most = 0;

  constructor(private readonly scroll: (offset: number) => void) {
    onPress(this.element, (event) => this.grab(event));
  }

  /** All three are in the caller's unit. */
  show(offset: number, visible: number, total: number): void {
    this.most = Math.max(total - visible, 0);
    const share = this.most ? clamp(offset / this.most, 0, 1) : 0;
    const height = `max(${SMALLEST_THUMB}px, ${((100 * visible) / (total || 1)).toFixed(3)}%)`;
    this.thumb.hidden = !this.most;
    this.thumb.style.height = height;
    this.thumb.style.top = `calc((100% - ${height}) * ${share.toFixed(6)})`;
  }

  private grab(start: PointerEvent): void {
    const track = this.element.getBoundingClientRect();
    const thumb = this.thumb.getBoundingClientRect();
    const grip = start.target === this.thumb ? start.clientY - thumb.top : thumb.height / 2;
    const move = (event: PointerEvent) => {
      const share = (event.clientY - track.top - grip) / (track.height - thumb.height || 1);
      this.scroll(Math.round(clamp(share, 0, 1) * this.most));
    };
    start.preventDefault();
    if (start.target !== this.thumb) move(start);
    drag(start, move);
  }
}
