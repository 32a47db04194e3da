export const ROW_HEIGHT = 40;

// Spare rows on each side keep a fast scroll from showing blank space.
const OVERSCAN = 5;

/** The rows to draw out of `total`: from `start` up to, but not including, `end`. */
export function visibleRange(total, scrollTop, viewportHeight) {
  const top = Math.max(0, Math.min(scrollTop, total * ROW_HEIGHT - viewportHeight));
  return {
    start: Math.max(0, Math.floor(top / ROW_HEIGHT) - OVERSCAN),
    end: Math.min(total, Math.ceil((top + viewportHeight) / ROW_HEIGHT) + OVERSCAN),
  };
}
