// Ways to do work less often than it is asked for.

export function oncePerFrame(work: () => void): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      work();
    });
  };
}

export function afterPause(milliseconds: number, work: () => void): () => void {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}

/** Calls that come while `work` runs make it run once more, so requests never pile up. */
export function oneAtATime(work: () => Promise<void>, fail: (error: unknown) => void): () => void {
  let isRunning = false;
  let isDue = false;
  async function run() {
    isRunning = true;
    while (isDue) {
      isDue = false;
      await work().catch(fail);
    }
    isRunning = false;
  }
  return () => {
    isDue = true;
    if (!isRunning) void run();
  };
}

/** How long to wait before asking again for an answer that was not complete. */
export const POLL_MILLISECONDS = 250;

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
