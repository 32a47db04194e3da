import { expect, it } from 'vitest';
import { missingPublicNames } from '../../src/grading/patch-review.js';

it("finds a name wherever git's output is split, even inside a character", async () => {
  const task = { spec: { publicNames: ['größe', 'gone'] }, isTestPath: () => false };
  const output = Buffer.from('abc:src/size.py\0def größe():\n');
  for (let at = 1; at < output.length; at++) {
    const store = { stream: () => [output.subarray(0, at), output.subarray(at)] };
    expect(await missingPublicNames(task, store, 'abc')).toEqual(['gone']);
  }
});
