// Keeps how far a view was scrolled, and what was unfolded in it, for the browser's Back button.
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Route } from './route.js';

/** By the number that each entry of the history is given. */
const scrolled = new Map<unknown, number>();
const kept = new Map<string, unknown>();

/** A new view starts at its top, and one that is returned to where it was left. */
export function usePlace(route: Route): void {
  const shown = useRef<{ view: string; entry?: unknown }>({ view: '' });
  useLayoutEffect(() => {
    // The browser would scroll before the view is drawn.
    history.scrollRestoration = 'manual';
    addEventListener('scroll', () => history.state === shown.current.entry && scrolled.set(history.state, scrollY));
  }, []);
  useLayoutEffect(() => {
    if (history.state === null) history.replaceState(Math.random(), '');
    const view = route.parts.join('/');
    if (view !== shown.current.view) scrollTo(0, scrolled.get(history.state) ?? 0);
    shown.current = { view, entry: history.state };
  }, [route]);
}

/** State that outlasts its view, for as long as the page is open. */
export function useKept<T>(key: string, initial: T): [T, (value: T) => void] {
  const [, redraw] = useState({});
  const set = (value: T): void => {
    kept.set(key, value);
    redraw({});
  };
  return [kept.has(key) ? (kept.get(key) as T) : initial, set];
}
