import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { heldAtMost, heldInFact, totalOf } from '../../src/guest/memory-watch.js';
import { parseStat } from '../../src/guest/process-table.js';

it('reads a process whatever it calls itself', () => {
  const name = fc.string({ unit: fc.constantFrom(...') (ZR 1\n') });
  fc.assert(
    fc.property(name, fc.nat(1e6), (name, ticks) => {
      expect(parseStat(`12 (${name}) S 7 12 12 0 -1 4194304 90 0 0 0 ${ticks} 1 3 4 20 0 1`)).toEqual({
        ...{ pid: 12, parent: 7, state: 'S' },
        ...{ cpuMs: 10 * ticks + 10, childrenCpuMs: 70 },
      });
    }),
    { seed: 1 },
  );
});

it("reads this kernel's own figures", () => {
  const read = (name) => readFileSync(`/proc/self/${name}`, 'utf8');
  expect(parseStat(read('stat'))).toMatchObject({ pid: process.pid, parent: process.ppid });
  for (const { own } of [heldAtMost(read('status')), heldInFact(read('smaps_rollup'))])
    expect(own).toBeGreaterThan(process.memoryUsage().heapUsed / 4);
  expect(heldInFact('Rss: 8 kB\nPss: 4 kB\n')).toBeNull();
});

it('counts a mapped scratch file once', () => {
  const held = [
    { own: 10, shared: 100 },
    { own: 20, shared: 50 },
  ];
  expect([0, 150, 400].map((scratch) => totalOf(held, scratch))).toEqual([180, 180, 430]);
});
