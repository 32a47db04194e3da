// Light or dark: the system's choice, until the reader makes another.
import { useEffect, useState } from 'preact/hooks';

type Theme = 'light' | 'dark';
const KEY = 'trialbox:theme';
const system = matchMedia('(prefers-color-scheme: dark)');
const root = document.documentElement;

function apply(theme: Theme): void {
  root.dataset.theme = theme;
  dispatchEvent(new Event(KEY));
}

/** A browser may refuse storage to a page from disk. */
function withStorage<T>(use: (storage: Storage) => T): T | null {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export function startTheme(): void {
  const follow = (): void => {
    const chosen = withStorage((storage) => storage.getItem(KEY)) ?? (system.matches ? 'dark' : 'light');
    apply(chosen === 'dark' ? 'dark' : 'light');
  };
  system.addEventListener('change', follow);
  follow();
}

export function toggleTheme(): void {
  const theme = root.dataset.theme === 'dark' ? 'light' : 'dark';
  withStorage((storage) => storage.setItem(KEY, theme));
  apply(theme);
}

export function useTheme(): string | undefined {
  const [theme, setTheme] = useState(root.dataset.theme);
  useEffect(() => {
    const follow = (): void => setTheme(root.dataset.theme);
    addEventListener(KEY, follow);
    return () => removeEventListener(KEY, follow);
  }, []);
  return theme;
}

/** A colour of the style sheet, for a canvas. */
export const color = (name: string): string => getComputedStyle(root).getPropertyValue(`--${name}`).trim();
export const seriesName = (index: number): string => `series-${index % 8}`;
