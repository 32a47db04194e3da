import type { ComponentChildren, VNode } from 'preact';

interface Props {
  /** All three are on a scale from 0 to 1. */
  point: number | null;
  range: [low: number, high: number] | null;
  bar?: number;
  tint: string;
  /** The same in figures. */
  children: ComponentChildren;
}

const share = (amount: number): string => `${amount * 100}%`;

export function IntervalBar({ point, range, bar, tint, children }: Props): VNode {
  return (
    <span class="interval" style={{ '--tint': `var(--${tint})` }}>
      <span class="track" aria-hidden="true">
        {range && <i class="range" style={{ left: share(range[0]), width: share(range[1] - range[0]) }} />}
        {bar !== undefined && <i class="threshold" style={{ left: share(bar) }} />}
        {point !== null && <i class="point" style={{ left: share(point) }} />}
      </span>
      <span class="hint">{children}</span>
    </span>
  );
}
