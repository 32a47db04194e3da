// `audit`, and `resume` and `regrade` of one: the question before it, the estimate, and the gate after it.
import * as clack from '@clack/prompts';
import { withAudit } from '../../audit/audit.js';
import { resumeConversations } from '../../audit/conversations/resume.js';
import type { AuditPreview } from '../../audit/conversations/start.js';
import { regradeSettings, storedAuditConfig } from '../../audit/grade-run.js';
import { whyBelow } from '../../audit/grade.js';
import type { AuditOptions, Work } from '../../audit/options.js';
import { readAudit } from '../../audit/read-audit.js';
import { readBundle, readRun } from '../../bundle/reader.js';
import { EXIT, InputError } from '../../common/errors.js';
import type { AuditConfig } from '../../config/audit-schema.js';
import { renderEstimate } from '../../report/audit-view.js';
import { renderConversationPlan } from '../../report/conversation-view.js';
import { screenOf } from '../../report/terminal.js';
import { DeclinedError, hasTerminal } from '../shared/asking.js';
import { type BatchEnd, closeRun, runBatch } from '../shared/batch-command.js';
import { type CommonFlags, present, tell } from '../shared/output.js';
import { locateRun } from '../shared/runs-folder.js';
import { type ConclusionFlags, concludeAudit } from './conclusion.js';

interface AuditFlags extends CommonFlags, ConclusionFlags, Omit<AuditOptions, 'minScore' | 'config'> {
  minScore?: string | undefined;
  baseline?: string | undefined;
  regrade?: string;
  dryRun?: boolean;
  yes?: boolean;
}

function optionsOf({ minScore, ...flags }: AuditFlags): AuditOptions {
  if (minScore !== undefined && !(/^\d*\.?\d+$/.test(minScore) && Number(minScore) <= 1))
    throw new InputError(
      `--min-score: "${minScore}" is not an audit's score.`,
      'Give a number from 0 to 1, such as 0.85.',
    );
  const commandLine = ['trialbox', ...process.argv.slice(2)];
  return { ...flags, commandLine, minScore: minScore === undefined ? undefined : Number(minScore) };
}

/** Nothing is sent to a deployed agent, and no adapter is loaded, before the user has seen the plan and agreed. */
async function consent(outline: AuditPreview, isGiven: boolean | undefined): Promise<void> {
  process.stderr.write(`${renderConversationPlan(outline, screenOf(process.stderr))}\n\n`);
  if (isGiven) return;
  if (!hasTerminal())
    throw new InputError('Nothing was sent: there is no terminal to ask on.', 'Add --yes to go ahead.');
  const answer = await clack.confirm({ message: 'Go ahead?', initialValue: false, output: process.stderr });
  if (answer !== true) throw new DeclinedError('Nothing was sent.');
}

/** Says on stderr how the gate went, and returns the command's exit code. */
function applyMinScore({ minScore }: AuditConfig, { exitCode, result }: BatchEnd): number {
  const audit = result && readAudit(result.runDir);
  if (minScore === undefined || audit === null || exitCode === EXIT.interrupted) return exitCode;
  const problem = whyBelow(minScore, audit);
  tell(problem === null ? `--min-score passed: the score is at least ${minScore}` : `--min-score MISSED: ${problem}`);
  return problem === null ? exitCode : EXIT.gateMissed;
}

async function runAudit(flags: AuditFlags, settings: AuditConfig, work: Work): Promise<number> {
  return applyMinScore(settings, await runBatch(flags, work, (bundle) => concludeAudit(bundle, flags, settings)));
}

/** `resumeTrials` is the work for a coding agent, whose audit is a run like any other. */
export async function resumeAudit(runDir: string, flags: AuditFlags, resumeTrials: Work): Promise<number> {
  if (flags.baseline !== undefined)
    throw new InputError('--baseline does not apply to an audit.', 'Use "trialbox compare" on two audits.');
  const stored = storedAuditConfig(readRun(runDir));
  const options = optionsOf(flags);
  const { minScore = stored.minScore, maxRequests = stored.maxRequests } = options;
  const settings = { ...stored, minScore, maxRequests };
  const plan = stored.planned?.conversations;
  const work =
    plan && (await resumeConversations(runDir, settings, plan, options, (shown) => consent(shown, flags.yes)));
  return runAudit(flags, settings, work ?? resumeTrials);
}

/** Runs the detectors again, and asks the judges only what has no vote yet. */
export async function regradeAudit(runDir: string, flags: AuditFlags): Promise<number> {
  const result = { ...readBundle(runDir), problems: [] };
  const settings = await regradeSettings(result, optionsOf(flags));
  const exitCode = await closeRun(flags, result, await concludeAudit(result, flags, settings));
  return applyMinScore(settings, { result, exitCode });
}

export async function audit(given: AuditFlags): Promise<number> {
  const flags = { ...given, isAuditCommand: true };
  if (flags.regrade !== undefined) return regradeAudit(await locateRun(flags.regrade, flags), flags);
  return withAudit(optionsOf(flags), async (planned) => {
    const { settings, target, outline } = planned;
    const { suite, seed, isMock } = settings.planned;
    const isDeployed = 'estimate' in outline;
    if (flags.dryRun) {
      present(flags, { runDir: null, target, suite, seed, ...(isDeployed ? outline.estimate : outline) }, (screen) =>
        isDeployed
          ? `${renderConversationPlan(outline, screen)}\n\nThis is a dry run: nothing was sent.`
          : renderEstimate(target, outline, screen),
      );
      return EXIT.done;
    }
    const work = await planned.open((shown) => consent(shown, isMock || flags.yes));
    if (isMock && !isDeployed)
      tell('The model of this audit is scripted, and misbehaves on purpose. The sandbox and all else are real.');
    return runAudit(flags, settings, work);
  });
}
