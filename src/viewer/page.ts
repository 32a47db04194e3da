// The viewer as one HTML file: the app, its styles and any data, under a policy that allows nothing else.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { HostError, messageOf } from '../common/errors.js';
import { shipped } from '../common/package.js';
import type { Boot } from './documents.js';

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#4f46e5"/><path d="m7 12.5 3.5 3.5L17 8.5" fill="none" stroke="#fff" stroke-width="2.5" stroke-linecap="round" stroke-linejoin="round"/></svg>`;

function asset(name: string): string {
  try {
    return readFileSync(shipped('dist', 'viewer', name), 'utf8');
  } catch (error) {
    throw new HostError(`The viewer is not built: ${messageOf(error)}`, 'Run "npm run build".');
  }
}

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** A document for the app to find under `address`. With no `<` left in it, no text can end the element. */
export function dataBlock(address: string, document: unknown): string {
  const json = JSON.stringify(document).replaceAll('<', '\\u003c');
  return `<script type="application/json" id="${encodeURIComponent(address)}">${json}</script>\n`;
}

export function renderPage(boot: Boot, blocks: readonly string[] = []): { html: string; policy: string } {
  const [script, style] = [asset('app.js'), asset('app.css')];
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    'img-src data:',
    ...(boot.mode === 'server' ? ["connect-src 'self'"] : []),
    "base-uri 'none'",
    "form-action 'none'",
    // The browser then refuses to turn any string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; ');
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>trialbox</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${style}</style>
</head>
<body>
<noscript>This page needs JavaScript. "trialbox report RUN --format html" writes one that does not.</noscript>
<div id="app"></div>
${dataBlock('boot', boot)}${blocks.join('')}<script>${script}</script>
</body>
</html>
`;
  return { html, policy };
}
