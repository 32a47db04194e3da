import { toJson } from '../../bundle/writer.js';
import type { ReportFormat } from '../run-report.js';

export const json: ReportFormat = { names: ['json'], render: toJson };
