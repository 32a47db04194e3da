import { readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, readText } from './support/files.js';

test('a search for the name of an exported type finds one definition', () => {
  const filesOf = new Map();
  for (const file of readdirSync(path.join(ROOT, 'src'), { recursive: true }).filter((name) => /\.tsx?$/.test(name)))
    for (const [, name] of readText(ROOT, 'src', file).matchAll(/^export (?:interface|type|class) (\w+)/gm))
      filesOf.set(name, [...(filesOf.get(name) ?? []), file]);

  expect(filesOf.get('Ecosystem')).toEqual(['ecosystems/ecosystem.ts']);
  expect([...filesOf].filter(([, files]) => files.length > 1)).toEqual([]);
});
