import type { ReportFormat } from '../run-report.js';
import { csv } from './csv.js';
import { html } from './html.js';
import { json } from './json.js';
import { junit } from './junit.js';
import { markdown } from './markdown.js';

export const REPORT_FORMATS: readonly ReportFormat[] = [markdown, html, junit, csv, json];
