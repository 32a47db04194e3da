// uPlot as a component that follows its box and the theme.
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { color, useTheme } from '../theme.js';

/** Something under the pointer. */
export interface HoverTarget {
  lines: string[];
  open?: () => void;
}

export interface Drawing extends Omit<uPlot.Options, 'width' | 'height'> {
  data: uPlot.AlignedData;
  /** Takes CSS pixels within the plotting area. */
  targetAt?: (plot: uPlot, left: number, top: number) => HoverTarget | null;
}

interface Props {
  label: string;
  height: number;
  draw: () => Drawing;
  /** The chart is made anew when one of these changes. */
  inputs: unknown[];
  /** It is only painted again when this does. */
  highlight?: unknown;
}

export function axis(settings: uPlot.Axis = {}): uPlot.Axis {
  return {
    stroke: color('muted'),
    font: `11px ${color('sans')}`,
    grid: { stroke: color('line-soft'), width: 1 },
    ticks: { show: false },
    gap: 6,
    ...settings,
  };
}

/** In the canvas's own pixels. */
export function paintDot(plot: uPlot, [x, y]: [number, number], radius: number, fill: string, stroke: string): void {
  const { ctx } = plot;
  ctx.beginPath();
  ctx.arc(plot.valToPos(x, 'x', true), plot.valToPos(y, 'y', true), radius * uPlot.pxRatio, 0, 2 * Math.PI);
  Object.assign(ctx, { fillStyle: fill, strokeStyle: stroke, lineWidth: 1.5 * uPlot.pxRatio });
  ctx.fill();
  ctx.stroke();
}

function followPointer(plot: uPlot, targetAt: NonNullable<Drawing['targetAt']>): void {
  const { over } = plot;
  const tip = over.appendChild(Object.assign(document.createElement('div'), { className: 'tip', hidden: true }));
  const find = ({ clientX, clientY }: MouseEvent): [HoverTarget | null, number, number] => {
    const { left, top } = over.getBoundingClientRect();
    return [targetAt(plot, clientX - left, clientY - top), clientX - left, clientY - top];
  };
  over.addEventListener('mousemove', (event) => {
    const [target, left, top] = find(event);
    tip.hidden = target === null;
    tip.textContent = target?.lines.join('\n') ?? '';
    tip.style.left = `${left > over.clientWidth / 2 ? left - tip.offsetWidth - 12 : left + 12}px`;
    tip.style.top = `${top - tip.offsetHeight - 6}px`;
    over.style.cursor = target?.open ? 'pointer' : '';
  });
  over.addEventListener('mouseleave', () => (tip.hidden = true));
  over.addEventListener('click', (event) => find(event)[0]?.open?.());
}

export function Plot({ label, height, draw, inputs, highlight }: Props): VNode {
  const box = useRef<HTMLDivElement>(null);
  const current = useRef<uPlot | null>(null);
  // First, so that a chart which is being made is not painted before it has its scales.
  useLayoutEffect(() => current.current?.redraw(false), [highlight]);
  useLayoutEffect(() => {
    const element = box.current;
    if (element === null) return;
    const { data, targetAt, ...options } = draw();
    const plot = new uPlot({ legend: { show: false }, ...options, width: element.clientWidth, height }, data, element);
    if (targetAt) followPointer(plot, targetAt);
    const observer = new ResizeObserver(() => {
      if (element.clientWidth !== plot.width) plot.setSize({ width: element.clientWidth, height });
    });
    observer.observe(element);
    current.current = plot;
    return () => {
      observer.disconnect();
      plot.destroy();
      current.current = null;
    };
  }, [useTheme(), height, ...inputs]);
  return <div ref={box} class="plot" role="img" aria-label={label} style={{ height }} />;
}
