import path from 'node:path';
import type { Audit } from '../../audit/audit-schema.js';
import { auditPlanOf, readAudit } from '../../audit/read-audit.js';
import { type SetupSummary, setupName, summarizeSetups } from '../../stats/summary.js';
import { listRunIds, readBundle } from '../../bundle/reader.js';
import { EXIT, messageOf } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import { runsFolder } from '../../config/load.js';
import { oneLine, table } from '../../report/terminal.js';
import { present, tell } from '../shared/output.js';
import type { RunsFlags } from '../shared/runs-folder.js';

interface Listed extends Pick<SetupSummary, 'planned' | 'counted' | 'accepted' | 'excluded' | 'unfinished'> {
  id: string;
  runDir: string;
  createdAt: string;
  setups: string[];
  /** For an audit. */
  audit?: Pick<Audit, 'grade' | 'score'>;
}

function describe(runDir: string): Listed {
  const bundle = readBundle(runDir);
  const [damage] = bundle.damaged.values();
  if (damage !== undefined) tell(`warning: ${damage}`);
  const setups = summarizeSetups(bundle);
  const total = (key: 'planned' | 'counted' | 'accepted' | 'excluded' | 'unfinished'): number =>
    setups.reduce((sum, setup) => sum + setup[key], 0);
  const { grade = null, score = null } = readAudit(runDir) ?? {};
  return {
    ...(auditPlanOf(bundle.run) && { audit: { grade, score } }),
    id: path.basename(runDir),
    runDir,
    createdAt: bundle.run.createdAt,
    setups: setups.map(setupName),
    planned: total('planned'),
    counted: total('counted'),
    accepted: total('accepted'),
    excluded: total('excluded'),
    unfinished: total('unfinished'),
  };
}

export async function list(flags: RunsFlags): Promise<number> {
  const runsDir = await runsFolder(flags);
  const runs: Listed[] = [];
  for (const id of listRunIds(runsDir).reverse()) {
    try {
      runs.push(describe(path.join(runsDir, id)));
    } catch (error) {
      tell(`warning: ${messageOf(error)}`);
    }
  }
  const rows = runs.map(({ id, accepted, counted, excluded, unfinished, setups, audit }) => [
    oneLine(id),
    audit ? `audit: ${audit.grade ?? '-'}` : `${accepted}/${counted}`,
    [unfinished > 0 && `${unfinished} unfinished`, excluded > 0 && `${excluded} excluded`].filter(Boolean).join(', ') ||
      'complete',
    oneLine(listSome(setups)),
  ]);
  const columns = [
    { title: 'Run (UTC)' },
    { title: 'Accepted', isNumber: true },
    { title: 'State' },
    { title: 'Setups, best first' },
  ];
  present(flags, { runs }, (screen) =>
    runs.length === 0 ? oneLine(`There are no runs in ${runsDir}. Try "trialbox demo".`) : table(columns, rows, screen),
  );
  return EXIT.done;
}
