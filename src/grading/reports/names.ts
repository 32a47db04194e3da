export const REPORT_FORMATS = ['junit', 'unittest', 'exit-code', 'reward'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];
