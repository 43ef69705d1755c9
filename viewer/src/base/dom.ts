// Makes elements. Strings become text nodes, so nothing from a trace is ever parsed as markup.

export type Child = Node | string | null | undefined | false;
type Tag = keyof HTMLElementTagNameMap;
type Properties<T extends Tag> = Partial<
  Omit<HTMLElementTagNameMap[T], "innerHTML" | "outerHTML" | "style">
>;

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

/** `properties` may be just the class. */
export function el<T extends Tag>(
  tag: T,
  properties: string | Properties<T> = {},
  ...children: Child[]
): HTMLElementTagNameMap[T] {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

export function button(label: Child | Child[], title: string, onclick: () => void) {
  return el("button", { type: "button", title, onclick }, ...[label].flat());
}

export function textInput(label: string, placeholder: string, className = "") {
  const properties = { ariaLabel: label, placeholder, className, spellcheck: false };
  return el("input", { type: "text", autocomplete: "off", ...properties });
}

export function onEnter(input: HTMLElement, act: (event: KeyboardEvent) => void): void {
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter") act(event);
  });
}

/** Of the main button. */
export function onPress(element: HTMLElement, act: (event: PointerEvent) => void): void {
  element.addEventListener("pointerdown", (event) => {
    if (event.button === 0) act(event);
  });
}

/** Follows the pointer that `start` pressed until it is released, even outside the window. */
export function drag(
  start: PointerEvent,
  move: (event: PointerEvent) => void,
  end?: (event: PointerEvent) => void,
): void {
  const target = start.currentTarget as HTMLElement;
  const over = new AbortController();
  const finish = (event: PointerEvent) => {
    over.abort();
    end?.(event);
  };
  target.setPointerCapture(start.pointerId);
  target.addEventListener("pointermove", move, { signal: over.signal });
  target.addEventListener("pointerup", finish, { signal: over.signal });
  target.addEventListener("pointercancel", finish, { signal: over.signal });
}

/** In pixels, whatever unit the device reports. */
export function wheelDistance(event: WheelEvent): { x: number; y: number } {
  const unit = [1, 32, 400][event.deltaMode] ?? 1;
  return { x: event.deltaX * unit, y: event.deltaY * unit };
}
