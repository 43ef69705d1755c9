// A value that panels can watch.

export class Signal<T> {
  private readonly watchers: (() => void)[] = [];

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set(value: T): void {
    if (value === this.current) return;
    this.current = value;
    for (const watcher of this.watchers) watcher();
  }

  onChange(watcher: () => void): void {
    this.watchers.push(watcher);
  }
}

export type Watchable = Pick<Signal<unknown>, "onChange">;

export function onChange(signals: Watchable[], watcher: () => void): void {
  for (const signal of signals) signal.onChange(watcher);
}

/** Runs now, and after each change. */
export function watch(signals: Watchable[], watcher: () => void): void {
  onChange(signals, watcher);
  watcher();
}

export function setMember(list: Signal<string[]>, item: string, isMember: boolean): void {
  if (list.value.includes(item) === isMember) return;
  list.set(isMember ? [...list.value, item] : list.value.filter((other) => other !== item));
}

export function toggleMember(list: Signal<string[]>, item: string): void {
  setMember(list, item, !list.value.includes(item));
}
