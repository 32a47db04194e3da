import { decodeEntities } from '../../common/xml.js';
import type { Failure } from '../grammar.js';

const ATTRIBUTES = String.raw`((?:\s+[\w:.-]+="[^"]*")*)\s*`;
const FAILED_CASE = new RegExp(
  String.raw`<testcase${ATTRIBUTES}>\s*<(failure|error)${ATTRIBUTES}(?:/>|>([^]*?)</\2>)`,
  'g',
);

const attribute = (attributes: string, name: string): string =>
  decodeEntities(new RegExp(` ${name}="([^"]*)"`).exec(attributes)?.[1]);

/** `observe` picks what the test saw from the whole text of its failure. */
export function junitFailures(report: string, observe: (trace: string) => string): Failure[] {
  return [...report.matchAll(FAILED_CASE)].map(([, ofCase = '', , ofFailure = '', content = '']) => {
    const trace = /^\s*<!\[CDATA\[([^]*)\]\]>\s*$/.exec(content)?.[1] ?? decodeEntities(content);
    const className = attribute(ofCase, 'classname');
    return {
      // node:test puts every test in the class "test", which is no part of its name.
      titles: [...(className === 'test' ? [] : [className]), attribute(ofCase, 'name')],
      observed: observe(trace).trim() || attribute(ofFailure, 'message'),
      trace,
    };
  });
}
