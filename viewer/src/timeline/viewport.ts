// Which tracks are on the screen, and where: the pinned ones stay while the rest scroll.
import { clamp } from "../base/range";
import { view } from "../state/view";
import { layOut, type Stack, type Track } from "./layout";

/** Of the height; the rest must stay reachable however much is pinned. */
const PINNED_SHARE = 0.7;

export interface Placed {
  track: Track;
  y: number;
}

export interface Band {
  top: number;
  bottom: number;
  placed: Placed[];
}

function band(stack: Stack, scroll: number, top: number, bottom: number, margin: number): Band {
  const isNear = (track: Track) =>
    track.top + track.height > scroll - margin && track.top < scroll + bottom - top + margin;
  const place = (track: Track) => ({ track, y: top + track.top - scroll });
  return { top, bottom, placed: stack.tracks.filter(isNear).map(place) };
}

export class Viewport {
  height = 0;
  private stacks = layOut();

  layOut(): void {
    this.stacks = layOut();
  }

  get pinnedHeight(): number {
    return Math.min(this.stacks.pinned.height, Math.round(this.height * PINNED_SHARE));
  }

  get room(): number {
    return this.height - this.pinnedHeight;
  }

  get contentHeight(): number {
    return this.stacks.rest.height;
  }

  get scroll(): number {
    return this.confined(view.laneScroll.value);
  }

  scrollTo(offset: number): void {
    view.laneScroll.set(this.confined(offset));
  }

  /** False if there is no such track. */
  reveal(id: string): boolean {
    const track = this.stacks.rest.tracks.find((other) => other.id === id);
    const y = track ? track.top - this.scroll : 0;
    if (track && (y < 0 || y + track.height > this.room)) this.scrollTo(track.top - this.room / 2);
    return Boolean(track) || view.pinnedLanes.value.includes(id);
  }

  /** `margin` adds the tracks that are that close to scrolling in. */
  bands(margin = 0): [pinned: Band, rest: Band] {
    return [
      band(this.stacks.pinned, 0, 0, this.pinnedHeight, 0),
      band(this.stacks.rest, this.scroll, this.pinnedHeight, this.height, margin),
    ];
  }

  tracks(margin = 0): Track[] {
    return this.bands(margin).flatMap(({ placed }) => placed.map(({ track }) => track));
  }

  /** The track and row at this height. */
  at(y: number): { track: Track; row: number } | null {
    const { placed } = this.bands()[y < this.pinnedHeight ? 0 : 1];
    const found = placed.find((each) => y >= each.y && y < each.y + each.track.height);
    if (!found?.track.lane) return null;
    const { track } = found;
    const row = Math.floor((y - found.y - track.padding) / track.rowHeight);
    return { track, row: clamp(row, 0, track.rows - 1) };
  }

  private confined(offset: number): number {
    return Math.round(clamp(offset, 0, this.contentHeight - this.room));
  }
}
