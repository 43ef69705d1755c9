// The lanes' pictures at hand. They are wider than the window, and are moved and stretched at once
// to follow it while better ones are fetched.
import { get, isConnected, report } from "../api/client";
import type { Label, LanePicture } from "../api/types";
import { clamp, Scale } from "../base/range";
import { oneAtATime, POLL_MILLISECONDS, sleep } from "../base/schedule";
import { extent } from "../state/trace";
import { drawBitmap, labelColor } from "./bitmap";
import type { Track } from "./layout";

const MOST_PIXELS = 8192;
const MOST_LANES = 512;
/** In windows: how much is fetched on each side, and how little may be left before more is. */
const SPARE = 0.5;
const LEAST_SPARE = 0.15;
/** In pixels, above and below. */
const NEARBY = 200;
/** Between two pictures, so that a long gesture leaves time for its frames. */
const REST_MILLISECONDS = 60;

export interface Tile {
  picture: LanePicture;
  bitmap: HTMLCanvasElement;
  height: number;
}

export interface Arrow {
  x: number;
  from: string | undefined;
  to: string | undefined;
}

/** One answer of the server. Its pixels are those of `scale`. */
export interface Scene {
  scale: Scale;
  tiles: Map<string, Tile>;
  labels: Label[];
  silent: number[];
  arrows: Arrow[];
  isComplete: boolean;
  fetchedAt: number;
}

/** Wider by whole pixels, so that they line up with the screen's, but never beyond the traces. */
function widened(screen: Scale, windows: number): Scale {
  const whole = extent();
  const spare = Math.min(screen.width * windows, (MOST_PIXELS - screen.width) / 2);
  const left = Math.floor(clamp(-screen.x(whole.begin), 0, spare));
  const right = Math.floor(clamp(screen.x(whole.end) - screen.width, 0, spare));
  const range = { begin: screen.time(-left), end: screen.time(screen.width + right) };
  return new Scale(range, Math.min(left + screen.width + right, MOST_PIXELS));
}

function arrowsOf(flat: number[], tracks: Track[]): Arrow[] {
  return Array.from({ length: flat.length / 3 }, (_, arrow) => {
    const [x = 0, from = -1, to = -1] = flat.slice(3 * arrow, 3 * arrow + 3);
    return { x, from: tracks[from]?.id, to: tracks[to]?.id };
  });
}

export class Pictures {
  scene: Scene | null = null;
  /** The pixels' size on the screen for which `scene` was fetched. */
  private perPixel = 0;
  private poll = 0;
  readonly refresh = oneAtATime(() => this.fetch(), report);

  constructor(
    private readonly screen: () => Scale,
    private readonly tracksWithin: (margin: number) => Track[],
    private readonly arrived: () => void,
  ) {}

  /** Whether what is on the screen is exact and final. */
  get isSettled(): boolean {
    return this.fits() && Boolean(this.scene?.isComplete);
  }

  private tracks(margin: number): Track[] {
    return this.tracksWithin(margin)
      .filter((track) => track.lane)
      .slice(0, MOST_LANES);
  }

  private fits(): boolean {
    const { scene } = this;
    const screen = this.screen();
    if (!scene || screen.perPixel !== this.perPixel) return false;
    const needed = widened(screen, LEAST_SPARE).range;
    const isCovered =
      scene.scale.x(needed.begin) > -1.5 && scene.scale.x(needed.end) < scene.scale.width + 1.5;
    const hasTile = (track: Track) => scene.tiles.get(track.id)?.height === track.height;
    return isCovered && this.tracks(NEARBY / 4).every(hasTile);
  }

  private async fetch(): Promise<void> {
    const [screen, tracks] = [this.screen(), this.tracks(NEARBY)];
    if (!screen.width || !tracks.length || !isConnected.value || this.isSettled) return;
    if (!this.fits() || performance.now() - this.scene!.fetchedAt >= POLL_MILLISECONDS) {
      this.scene = await this.fetchScene(widened(screen, SPARE), tracks);
      this.perPixel = screen.perPixel;
      this.arrived();
      await sleep(REST_MILLISECONDS);
    }
    clearTimeout(this.poll);
    if (!this.scene?.isComplete) this.poll = setTimeout(this.refresh, POLL_MILLISECONDS);
  }

  private async fetchScene(scale: Scale, tracks: Track[]): Promise<Scene> {
    const { labels, silent, arrows, lanes } = await get("timeline", {
      ...scale.range,
      width: scale.width,
      lanes: tracks.map((track) => track.id).join(),
      rows: Math.max(...tracks.map((track) => track.rows)),
    });
    const paints = labels.map(labelColor);
    const tiles = tracks.map((track, number): [string, Tile] => {
      const picture = lanes[number] ?? { id: track.id };
      const bitmap = this.scene?.tiles.get(track.id)?.bitmap ?? document.createElement("canvas");
      drawBitmap(bitmap, track, scale.width, picture, labels, paints);
      return [track.id, { picture, bitmap, height: track.height }];
    });
    const isComplete = lanes.every((lane) => lane.complete !== false);
    const marks = { silent, arrows: arrowsOf(arrows, tracks) };
    return {
      scale,
      tiles: new Map(tiles),
      labels,
      ...marks,
      isComplete,
      fetchedAt: performance.now(),
    };
  }
}
