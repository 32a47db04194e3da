// A JUnit report as text to read. The verdict never comes from here, so a broken report is read as far as it goes.
import { decodeEntities } from '../common/xml.js';

const LONGEST_CASE = 50_000;

function decode(xml: string): string {
  return xml
    .split(/<!\[CDATA\[([^]*?)(?:\]\]>|$)/)
    .map((piece, at) => (at % 2 === 1 ? piece : decodeEntities(piece)))
    .join('');
}

const attribute = (tag: string, name: string): string =>
  decode(new RegExp(`\\s${name}="([^"]*)"`).exec(tag)?.[1] ?? '');

/** Each failure under the name of its test. Empty if there is none. */
export function failuresIn(report: string): string {
  return report
    .split('<testcase')
    .slice(1)
    .flatMap((piece) => {
      const test = piece.slice(0, LONGEST_CASE).split('</testcase>', 1)[0] ?? '';
      const start = test.search(/<(failure|error)[\s/>]/);
      if (start < 0) return [];
      const [tag = '', kind] = /^<(\w+)(?:"[^"]*"|[^">])*>/.exec(test.slice(start)) ?? [];
      const body = tag.endsWith('/>') ? '' : (test.slice(start + tag.length).split(`</${kind}>`, 1)[0] ?? '');
      const text = decode(body).trim() || attribute(tag, 'message');
      return [`✗ ${attribute(test, 'name')}\n${text.replace(/^/gm, '    ')}`];
    })
    .join('\n\n');
}
