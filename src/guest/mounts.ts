import { readText } from './limits.js';

/** The topmost mount at each place. */
export function listMounts(): Map<string, { readOnly: boolean; type: string }> {
  const topmost = new Map<string, { readOnly: boolean; type: string }>();
  for (const line of (readText('/proc/self/mountinfo') ?? '').split('\n').filter(Boolean)) {
    const fields = line.split(' ');
    const place = (fields[4] ?? '').replace(/\\(\d{3})/g, (_, octal: string) =>
      String.fromCharCode(parseInt(octal, 8)),
    );
    topmost.set(place, { readOnly: /^ro\b/.test(fields[5] ?? ''), type: fields[fields.indexOf('-') + 1] ?? '' });
  }
  return topmost;
}
