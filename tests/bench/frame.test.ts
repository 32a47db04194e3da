import { describe, expect, it } from 'vitest';
import { figure, median, ratio, table } from '../../bench/findings.mjs';
import { Unavailable, interleave } from '../../bench/rounds.mjs';

describe('interleaving', () => {
  it('warms each contender up, rotates the order, and keeps only the rounds', async () => {
    const calls = [];
    const contender = (name) => (turn) => calls.push(turn.warmUp ? name.toUpperCase() : name);
    const samples = await interleave({ a: contender('a'), b: contender('b'), c: contender('c') }, 3);
    expect(calls.join('')).toBe('ABC' + 'abc' + 'bca' + 'cab');
    expect(samples).toEqual({ a: [4, 9, 11], b: [5, 7, 12], c: [6, 8, 10] });
  });

  it('gives the reason and no figure for a contender that cannot run', async () => {
    const absent = () => Promise.reject(new Unavailable('no daemon'));
    const samples = await interleave({ absent, present: () => 1 }, 2);
    expect(samples.present).toEqual([1, 1]);
    expect(ratio('m', samples.present, samples.absent, { unit: 'ms', atMost: 2 })).toEqual({
      measure: 'm',
      target: 'at most 2 ×',
      result: 'not measured: no daemon',
    });
  });

  it('fails when a contender does', async () => {
    await expect(interleave({ wrong: () => Promise.reject(new Error('rejected')) }, 1)).rejects.toThrow('rejected');
  });
});

describe('findings', () => {
  it('takes the median by value', () => {
    expect([median([10, 9, 100]), median([10, 2, 4, 100]), median([7])]).toEqual([10, 7, 7]);
  });

  it('takes ratios within each round, not between the medians', () => {
    expect(ratio('m', [100, 200, 900], [50, 400, 300], { unit: 'ms', atMost: 1.5 })).toEqual({
      measure: 'm',
      median: '2.00 ×',
      'min to max': '0.500 to 3.00',
      rounds: 3,
      figures: '200 ms ÷ 300 ms',
      target: 'at most 1.5 ×',
      result: 'missed',
    });
  });

  it.each([
    [{ atMost: 2 }, 2, 'met'],
    [{ atMost: 2 }, 2.001, 'missed'],
    [{ under: 2 }, 2, 'missed'],
    [{ under: 2 }, 1.999, 'met'],
    [{ atLeast: 5 }, 5, 'met'],
    [{ atLeast: 5 }, 4.999, 'missed'],
    [{}, 1, ''],
  ])('judges %o at %d as "%s"', (bound, value, result) => {
    expect(figure('m', [value], { unit: 's', ...bound }).result).toBe(result);
  });

  it.each([[[]], [[1, NaN]], [[Infinity]]])('refuses the samples %o', (samples) => {
    expect(() => figure('m', samples, { unit: 's' })).toThrow('m: got');
  });

  it('prints lines with different columns as one table', () => {
    expect(
      table([
        { row: 'a', result: 'no' },
        { row: 'b', n: 0, none: '', result: 'met' },
      ]).split('\n'),
    ).toEqual(['| row | n   | result |', '| --- | --- | ------ |', '| a   |     | no     |', '| b   | 0   | met    |']);
  });
});
