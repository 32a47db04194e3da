import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const rules = [
  [/^\s*var\s/, 'use const or let'],
  [/\bconsole\.log\(/, 'remove console.log'],
  [/\s[=!]=\s/, 'use === or !=='],
  [/[ \t]$/, 'remove trailing whitespace'],
  [/^.{121}/, 'keep lines to 120 characters'],
];

const files = readdirSync('src', { recursive: true }).filter((name) => name.endsWith('.js'));

for (const file of files.map((name) => join('src', name))) {
  for (const [index, line] of readFileSync(file, 'utf8').split('\n').entries()) {
    for (const [pattern, advice] of rules) {
      if (pattern.test(line)) {
        console.error(`${file}:${index + 1}: ${advice}`);
        process.exitCode = 1;
      }
    }
  }
}
