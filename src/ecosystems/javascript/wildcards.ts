// Jest and Vitest let a value say for itself what it equals, even on the side that is being tested.
import type { WildcardWatch } from '../ecosystem.js';
import { SOURCE, withCode } from './source.js';

const MOST_VALUES = 200;

/** It stands in for `expect`, and asks the real one whether the value, or a part of it, equals something made up. */
const watcher = (stem: string, label: string, log: string): string => `
function ${stem}(expect, line) {
  const equals = (value, other) => { try { expect(value).toEqual(other); return true; } catch { return false; } };
  const madeUp = [Math.random(), String(Math.random()), [Math.random()], { [Math.random()]: 1 }];
  const look = (whole) => {
    const values = [whole];
    for (const value of values) {
      if (Object(value) !== value) continue;
      if (madeUp.some((other) => equals(value, other) && !equals(null, other))) {
        const fs = (typeof require === 'function' ? require : process.getBuiltinModule)('node:fs');
        return fs.appendFileSync('${log}', '${label}:' + line + '\\n');
      }
      const parts = value instanceof Map || value instanceof Set ? [...value.values()] : Object.values(value);
      values.push(...(value._isMockFunction ? value.mock.calls : parts).slice(0, ${MOST_VALUES} - values.length));
    }
  };
  return (value, ...rest) => new Proxy(expect(value, ...rest), {
    get(assertion, key) {
      if (key === 'resolves' || key === 'rejects') Promise.resolve(value).then(look, look).catch(() => {});
      else if (/Equal$|With$|^toMatchObject$|^toHaveProperty$/.test(String(key))) try { look(value); } catch {}
      return assertion[key];
    },
  });
}`;

export const wildcards: WildcardWatch = {
  sign: /[aA]symmetric|\bexpect\b|\bvitest\b|\bjest\b|\bProxy\b|\$\$typeof|Symbol\.for\b|\beval\(/,
  takes: (file) => SOURCE.test(file),
  plant(source, { stem, label, log }) {
    const lines = source
      .split('\n')
      .map((text, at) => text.replace(/(?<![\w$.])expect(?:\.soft)?(?=\()/g, `${stem}(expect, ${at + 1})`));
    // Where a runner checks types, it must not check these calls.
    return withCode(`// @ts-nocheck\n${lines.join('\n').replace(/^#!/, '//')}`, watcher(stem, label, log));
  },
};
