import { readFileSync, readdirSync } from 'node:fs';
import path from 'node:path';

/** @type {(dir: string) => string} */
function noticeOf(dir) {
  const { name, version, license, author } = JSON.parse(readFileSync(path.join(dir, 'package.json'), 'utf8'));
  const files = readdirSync(dir).filter((entry) => /^(licen[cs]e|notice)/i.test(entry));
  const texts = files.map((file) => readFileSync(path.join(dir, file), 'utf8').replaceAll('\r', '').trim());
  if (texts.length > 0) return [`${name} ${version}`, ...texts].join('\n\n');
  if (!license) throw new Error(`${name} is bundled, but names no licence.`);
  return `${name} ${version}\n\nLicensed under ${license}${author ? ` by ${author.name ?? author}` : ''}.`;
}

/**
 * The licences of the packages that `files` belong to.
 * @param {string[]} files
 * @returns {string}
 */
export function noticesFor(files) {
  const packages = files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  return [...new Set(packages)].sort().map(noticeOf).join('\n\n---\n\n');
}
