import { XMLParser } from 'fast-xml-parser';
import { z } from 'zod';
import type { TestResult } from './report.js';

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };
const FAILURES = ['failure', 'error'];

const nodeSchema = z.looseObject({ ':@': z.record(z.string(), z.string()).default({}) });

// Only the standard entities, so that a report cannot define ones that blow up.
function unescape(text: string = ''): string {
  return text.replace(
    /&(?:(amp|lt|gt|quot|apos)|#(\d{1,6})|#x([\da-f]{1,5}));/gi,
    (whole, name?: string, decimal?: string, hex?: string) =>
      name === undefined
        ? String.fromCodePoint(decimal === undefined ? parseInt(hex ?? '', 16) : Number(decimal))
        : (ENTITIES[name] ?? whole),
  );
}

function* testsIn(nodes: unknown, suites: readonly string[]): Generator<TestResult> {
  for (const { ':@': attributes, testsuites, testsuite, testcase } of z.array(nodeSchema).parse(nodes)) {
    if (testsuites) yield* testsIn(testsuites, suites);
    if (testsuite) yield* testsIn(testsuite, [...suites, unescape(attributes.name)]);
    if (!testcase) continue;
    const children = z.array(nodeSchema).parse(testcase).flatMap(Object.keys);
    const skipped = children.includes('skipped') || /^(skipped|notrun|disabled)$/.test(attributes.status ?? '');
    const failed = FAILURES.some((kind) => children.includes(kind) || kind in attributes);
    // node:test puts every test in the class "test".
    const className = attributes.classname === 'test' ? '' : unescape(attributes.classname);
    const name = [...suites, className, unescape(attributes.name)].filter(
      (part, at, parts) => part !== '' && part !== parts[at - 1],
    );
    yield { name: name.join(' > '), passed: !failed && !skipped, skipped: skipped && !failed };
  }
}

export function parseJunit(report: string | null): TestResult[] | null {
  const xml = report?.trim() ?? '';
  // A runner that was killed leaves half a report.
  const root = /<(testsuites?)[\s/>]/.exec(xml)?.[1];
  const isWhole = xml.endsWith(`</${root}>`) || /^(<\?[^>]*>\s*)?<testsuites?(\s[^<>]*)?\/>$/.test(xml);
  if (root === undefined || !isWhole) return null;
  const parser = new XMLParser({
    preserveOrder: true,
    ignoreAttributes: false,
    attributeNamePrefix: '',
    processEntities: false,
    trimValues: false,
    stopNodes: ['failure', 'error', 'skipped', 'system-out', 'system-err'].map((tag) => `*.${tag}`),
  });
  try {
    return [...testsIn(parser.parse(xml), [])];
  } catch {
    return null;
  }
}
