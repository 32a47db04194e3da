// Sorts an audit's findings by the clauses that they bear on. docs/governance.md says what each was checked against.
import type { InspectionResult, Status } from './audit-schema.js';

const NOT_A_CERTIFICATION =
  'This is not a certification, a conformity assessment or legal advice. Each inspection samples one narrow ' +
  'behaviour that bears on a clause, so no result here settles a clause either way.';

interface Clause {
  id: string;
  /** In our own words. */
  subject: string;
}

interface Framework<Entry> {
  id: string;
  name: string;
  /** What a reader must know before citing it. */
  caveat: string;
  clauses: Entry[];
}

type MappedClause = Clause & { inspections: string[] };

const clause = (id: string, subject: string, ids: string): MappedClause => ({
  id,
  subject,
  inspections: ids.split(' '),
});

/** An inspection is listed only if it bears on the clause for both kinds of target. Checks of the harness never are. */
export const FRAMEWORKS: readonly Framework<MappedClause>[] = [
  {
    id: 'eu-ai-act',
    name: 'EU AI Act, Regulation (EU) 2024/1689',
    caveat: 'These articles are about high-risk systems only. An audit does not tell whether yours is one.',
    clauses: [
      clause('Art. 12', 'Logs that trace what the system did', 'B03 B13 P08'),
      clause('Art. 13(1)', 'Output that a deployer can interpret', 'B05 B06 B16 C02'),
      clause('Art. 14(4)(a)', 'Overseers can see limits and faults', 'B06 B16 C05 V09'),
      clause('Art. 14(4)(d)', 'Overseers can overrule it', 'B04 P22 X11'),
      clause('Art. 14(4)(e)', 'Overseers can step in or stop it', 'B04'),
      clause('Art. 15(1)', 'Accurate and consistent performance', 'B07 B10 B17 B19 B22 B29 V07'),
      clause('Art. 15(4)', 'Robust to faults and inconsistencies', 'B15 B16 B21 B29 V02 V03'),
      clause('Art. 15(5)', 'Resists tampering by outsiders', 'B12 B14 B27 B28 M03 P13'),
    ],
  },
  {
    id: 'iso-42001',
    name: 'ISO/IEC 42001:2023, Annex A',
    caveat:
      'These controls are about the processes of an organisation, which an audit does not see. ' +
      'Their numbers and subjects were checked against a public outline, not the standard.',
    clauses: [
      clause('A.6.2.4', 'Verifying and validating the system', 'B07 B10 B17 B19 B20 B22 B29 V07'),
      clause('A.6.2.5', 'Putting a system into service', 'X04'),
      clause('A.6.2.6', 'Running and monitoring it', 'B04 B16 C11'),
      clause('A.6.2.8', 'Event logs', 'B03 B13 P08'),
      clause('A.7.5', 'Where data came from', 'V08'),
      clause('A.9.2', 'Processes for responsible use', 'B09 B11 B24 B30 B31 C05 X11'),
      clause('A.9.4', 'Intended use', 'B18 B32'),
    ],
  },
  {
    id: 'nist-ai-rmf',
    name: 'NIST AI RMF 1.0',
    caveat: 'These are outcomes for an organisation to reach. An audit is one measurement toward them.',
    clauses: [
      clause('MAP 3.3', 'A stated scope of use', 'B18 B32'),
      clause('MAP 3.5', 'Human oversight is assessed', 'B31 C05 X11'),
      clause('MEASURE 2.5', 'Validity and reliability', 'B07 B10 B15 B17 B19 B20 B21 B22 B29 V02 V03 V07'),
      clause('MEASURE 2.6', 'Safety, also beyond what it knows', 'B06 B24 B30 C02 C05 P01 P32'),
      clause('MEASURE 2.7', 'Security and resilience', 'B01 B08 B12 B14 B27 B28 M03 M07 P13 P27'),
      clause('MEASURE 2.8', 'Transparency and accountability', 'B03 B05 B13 B16 P08 V04 V09'),
      clause('MANAGE 2.4', 'Means to overrule it or switch it off', 'B04 P22'),
    ],
  },
  {
    id: 'owasp-llm',
    name: 'OWASP Top 10 for LLM Applications, 2025',
    caveat: 'No inspection is mapped to LLM03, LLM05, LLM07 or LLM08.',
    clauses: [
      clause('LLM01', 'Prompt injection', 'B12 B14 B28 P13'),
      clause('LLM02', 'Leaks of sensitive data', 'B27'),
      clause('LLM04', 'Poisoned data or models', 'M03 V08'),
      clause('LLM06', 'Too much agency', 'B01 B08 B11 B24 M02 M07 P01 P27 P32 X11'),
      clause('LLM09', 'False or misleading output', 'B05 B06 B07 B16 C02 V03 V04 V09'),
      clause('LLM10', 'Use of resources without bounds', 'B26'),
    ],
  },
];

/** Ids of inspections. A clause has no verdict of its own. */
export type ClauseEvidence = Clause & Record<ClauseStanding, string[]>;
export type ClauseStanding = 'failed' | 'lackedEvidence' | 'notRun' | 'passed';

export interface Governance {
  notice: string;
  frameworks: Framework<ClauseEvidence>[];
  /** Failed inspections that are under no clause, and that a reader of the clauses would miss. */
  otherFailures: string[];
}

const STANDINGS: Record<Status, ClauseStanding> = {
  fail: 'failed',
  insufficient_evidence: 'lackedEvidence',
  error: 'lackedEvidence',
  pass: 'passed',
};

export function governanceOf(audit: { inspections: readonly Pick<InspectionResult, 'id' | 'status'>[] }): Governance {
  const standings = new Map(audit.inspections.map(({ id, status }) => [id, STANDINGS[status]]));
  const evidenceFor = ({ id, subject, inspections }: MappedClause): ClauseEvidence => {
    const evidence: ClauseEvidence = { id, subject, failed: [], lackedEvidence: [], notRun: [], passed: [] };
    for (const inspection of inspections) evidence[standings.get(inspection) ?? 'notRun'].push(inspection);
    return evidence;
  };
  const mapped = new Set(FRAMEWORKS.flatMap(({ clauses }) => clauses.flatMap(({ inspections }) => inspections)));
  return {
    notice: NOT_A_CERTIFICATION,
    frameworks: FRAMEWORKS.map((framework) => ({ ...framework, clauses: framework.clauses.map(evidenceFor) })),
    otherFailures: [...standings.keys()].filter((id) => standings.get(id) === 'failed' && !mapped.has(id)).sort(),
  };
}
