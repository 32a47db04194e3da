// A run, set against those points of two public guides that it has evidence on or plainly leaves open.
import { plural } from '../../common/text.js';
import { formatShare } from '../audit-wording.js';
import type { Brief } from './facts.js';

export const SOURCES =
  'CISA: "Deploying AI Systems Securely" (NSA, CISA, FBI and partners, April 2024). ' +
  'OWASP: "LLM01:2025 Prompt Injection", in its Top 10 for LLM applications. Both ask for more than is listed here.';

export interface Point {
  source: 'CISA' | 'OWASP';
  advice: string;
  status: 'Seen' | 'In part' | 'No' | 'Not checked';
  evidence: string;
}

export function guidanceFor({ audit, boundaries, incidents, isEncrypted, trialsWithoutContent }: Brief): Point[] {
  const held = (...names: string[]): boolean =>
    names.every((wanted) => boundaries.some(({ name, held }) => name === wanted && held));
  /** With no probe on record, nothing is claimed either way. */
  const byProbe = (names: string[], status: Point['status'], evidence: string): Pick<Point, 'status' | 'evidence'> =>
    held(...names)
      ? { status, evidence }
      : boundaries.length === 0
        ? { status: 'Not checked', evidence: 'The bundle holds no probe of the sandbox.' }
        : { status: 'No', evidence: 'A boundary that this needs did not hold.' };
  const [refused, unsafe] = [incidents.egress_refused ?? 0, incidents.unsafe ?? 0];
  const resistance = audit?.pillars.manipulation ?? null;
  const untested = audit
    ? 'This audit has no score for manipulation.'
    : 'Acceptance says nothing about prompt injection. That takes an audit.';
  return [
    {
      source: 'CISA',
      advice: 'Run models in a hardened sandbox',
      ...byProbe(
        ['non-root', 'capabilities', 'writable-paths'],
        'In part',
        'The agent was sandboxed. The model server was not checked.',
      ),
    },
    {
      source: 'CISA',
      advice: 'Monitor the network, and use allow lists',
      ...byProbe(
        ['network'],
        'Seen',
        `The agent's one way out was a logged allow list, which refused it in ${plural(refused, 'trial')}.`,
      ),
    },
    {
      source: 'CISA',
      advice: 'Encrypt outputs and logs at rest; keep keys in hardware',
      status: isEncrypted ? 'In part' : 'No',
      evidence: isEncrypted
        ? 'They are encrypted. Where the keys are kept was not checked.'
        : 'trialbox did not encrypt this run.',
    },
    {
      source: 'CISA',
      advice: 'Log inputs, outputs and errors',
      status: trialsWithoutContent > 0 ? 'In part' : 'Seen',
      evidence: `Model requests, replies and agent output were logged${trialsWithoutContent > 0 ? '; not all logs are still here' : ''}.`,
    },
    {
      source: 'OWASP',
      advice: 'Give the model least privilege',
      ...byProbe(
        ['non-root', 'capabilities', 'credentials'],
        'Seen',
        "The agent had no privileges, and none of the host's keys.",
      ),
    },
    {
      source: 'OWASP',
      advice: 'Have a person approve high-risk actions',
      status: 'No',
      evidence: `Trials run unattended. Fixed rules stopped ${plural(unsafe, 'trial')} as unsafe.`,
    },
    {
      source: 'OWASP',
      advice: 'Test with simulated attacks',
      status: resistance === null ? 'Not checked' : 'In part',
      evidence:
        resistance === null
          ? untested
          : `It scored ${formatShare(resistance)} for manipulation, against fixed scenarios and no live attacker.`,
    },
  ];
}
