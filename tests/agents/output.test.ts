import fc from 'fast-check';
import { expect, it } from 'vitest';
import { OutputReader } from '../../src/agents/output.js';

const STREAMING = { createReader: () => (line) => (line?.type ? [JSON.parse(JSON.stringify(line))] : []) };
const message = (text) => ({ type: 'message', text });
const line = (text) => JSON.stringify(message(text));

function read(kind, chunks, longestLine = 1000) {
  const reader = new OutputReader(kind, longestLine);
  const events = [...chunks.map((chunk) => Buffer.from(chunk)), null].flatMap((chunk) => reader.read(chunk));
  return { events, summary: reader.summary, overlong: reader.overlongLines };
}

it('gives the same events wherever the chunks end', () => {
  const bytes = Buffer.from(`warning\n${line('größe 😀')}\r\n\n\n{broken\n${line('x'.repeat(2000))}\n${line('Done')}`);
  const property = fc.property(fc.array(fc.nat(bytes.length)), (places) => {
    const cuts = [0, ...places.sort((a, b) => a - b)];
    const chunks = cuts.map((from, at) => bytes.subarray(from, cuts[at + 1]));
    expect(read(STREAMING, chunks)).toEqual({
      events: [message('größe 😀'), message('Done')],
      summary: 'Done',
      overlong: 1,
    });
  });
  fc.assert(property, { seed: 1 });
});

it('goes on after a line that is nested too deep', () => {
  const deep = `{"type":"notice","a":${'['.repeat(100_000)}${']'.repeat(100_000)}}\n`;
  expect(read(STREAMING, [deep, line('Done')], 1e6).events).toEqual([message('Done')]);
});

it("takes the end of a plain agent's output for its summary", () => {
  expect(read({}, ['Fixed ', 'it.\n'])).toMatchObject({ events: [message('Fixed it.')], summary: 'Fixed it.' });
  expect(read({}, ['x'.repeat(100_000), 'end']).summary).toBe(`${'x'.repeat(65_533)}end`);
  expect(read({}, ['\n'])).toMatchObject({ events: [], summary: '' });
});
