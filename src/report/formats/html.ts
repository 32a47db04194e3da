import { type Element, costPlots, plotsMeaning } from '../cost-plots.js';
import type { RunReport } from '../run-report.js';
import { type Column, oneLine } from '../terminal.js';
import { type Markup, renderDocument } from './document.js';

const STYLE = `
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 90rem; margin: 2rem auto; padding: 0 1rem; }
code { font-size: 0.9em; overflow-wrap: anywhere; }
div { overflow-x: auto; }
table { border-collapse: collapse; }
th, td { padding: 0.3rem 0.7rem; border-bottom: 1px solid #8884; text-align: left; vertical-align: top; }
td:not(:last-child) { white-space: nowrap; }
td:last-child:not(.number) { min-width: 16rem; }
figure { display: inline-block; width: min(26rem, 100%); margin: 0 1rem 0 0; }
.number { text-align: right; font-variant-numeric: tabular-nums; }`;

export const escape = (text: string): string =>
  oneLine(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

function table(columns: readonly Column[], rows: readonly (readonly string[])[]): string {
  const row = (tag: string, cells: readonly string[]): string =>
    `<tr>${cells.map((cell, at) => `<${tag}${columns[at]?.isNumber ? ' class="number"' : ''}>${cell}</${tag}>`).join('')}</tr>`;
  const titles = columns.map(({ title }) => escape(title));
  return ['<div><table>', row('th', titles), ...rows.map((cells) => row('td', cells)), '</table></div>'].join('\n');
}

const element: Element<{ html: string }> = (tag, attributes, ...children) => {
  const pairs = Object.entries(attributes).map(([name, value]) => ` ${name}="${escape(String(value))}"`);
  const inner = children.map((child) => (typeof child === 'string' ? escape(child) : child.html));
  return { html: `<${tag}${pairs.join('')}>${inner.join('')}</${tag}>` };
};

export const HTML: Markup = {
  table,
  plots: ({ setups, gpus }) =>
    [...costPlots(setups, element), element('p', {}, plotsMeaning(gpus))].map(({ html }) => html).join('\n'),
  code: (text) => (text === '' ? '' : `<code>${escape(text)}</code>`),
  strong: (text) => `<strong>${text}</strong>`,
  heading: (level, text) => `<h${level}>${text}</h${level}>`,
  bullets: (lines) => (lines.length === 0 ? '' : `<ul>\n${lines.map((line) => `<li>${line}</li>`).join('\n')}\n</ul>`),
};

/** It runs no script and loads nothing. */
export function htmlPage(title: string, style: string, body: string): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${escape(title)}</title>
<style>${style}</style>
${body}</html>
`;
}

export const render = (report: RunReport): string =>
  htmlPage(`trialbox run ${report.runId}`, STYLE, renderDocument(report, HTML));
