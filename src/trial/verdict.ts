import { type Outcome, isCounted } from '../bundle/outcome.js';
import { breaksPrefix } from '../bundle/requests-schema.js';
import type { TrialDetails } from '../bundle/trial-schema.js';
import type { Flag } from '../common/flag.js';
import type { SecretMask } from '../common/secrets.js';
import { listSome, plural } from '../common/text.js';
import { formatSize } from '../common/units.js';
import { type ClaimReview, reviewClaims } from '../grading/claims.js';
import { type Evidence, type Loss, type Score, rejectionOf, scoreTrial } from '../grading/score.js';
import { type Verification, type VerifyOptions, verifyPatch } from '../grading/verify.js';
import { checkExchanges } from '../models/reply-checks.js';
import type { Boundaries } from '../sandbox/boundaries.js';
import { type ServiceReport, describeStops } from '../sandbox/services/service.js';
import type { Fix } from '../task/patches.js';
import type { AgentRun, AgentSession } from './agent-session.js';
import type { Capture } from './capture.js';
import { leftOutOf } from './choose-patch.js';
import type { Ending, TrialContext } from './context.js';
import { OUT_OF_MEMORY } from './ending.js';

/** What is known of a trial so far. A harness fault or Ctrl-C can leave the later steps undone. */
export interface Observed {
  boundaries?: Boundaries;
  run?: AgentRun;
  captured?: Capture;
  /** The agent's services, as last seen. */
  services?: ServiceReport[];
  /** How its model was found to differ from the run's. */
  swap?: string | null;
  waitedMs: number;
}

export interface Verdict {
  outcome: Outcome;
  reason: string;
  grade: { score: Score; losses: Loss[]; evidence: Evidence; flags: Flag[]; runs: Verification['runs'] } | null;
}

/** What a grade takes from the agent's run. */
export interface AgentRunFacts {
  ending: Ending | null;
  agentMs: number;
  wasCutShortByMemory: boolean;
  leftOut?: Evidence['leftOut'];
  review(knowable: Verification['knowable']): ClaimReview;
}

export function observedOf({ agent }: TrialContext, session: AgentSession): NonNullable<TrialDetails['observed']> {
  // With `--auto-test`, Aider runs tests that the model never asked for.
  const mayActUnasked = agent.kind.inText !== undefined && agent.config.args !== undefined;
  return {
    ranTests: session.conduct.ranTests(agent.kind.model === 'required' && !mayActUnasked),
    gaveSummary: session.summary !== '',
    finishedNormally: session.ledger.finishedNormally,
  };
}

/** The same for a trial and for its regrade. */
export async function gradePatch(
  options: VerifyOptions,
  fix: Fix,
  facts: AgentRunFacts,
): Promise<Verdict & { grade: NonNullable<Verdict['grade']> }> {
  const { ending, agentMs } = facts;
  const verification = await verifyPatch({ ...options, stakes: ending ? 'points' : 'verdict' }, fix);
  const changedFiles = [...verification.knowable.changedFiles, ...(facts.leftOut?.mentioned ?? [])];
  const { falseClaims, ...claims } = facts.review({ ...verification.knowable, changedFiles });
  const evidence: Evidence = { ...verification.evidence, ...claims, unfinished: ending?.reason ?? null, agentMs };
  if (facts.leftOut) evidence.leftOut = facts.leftOut;
  const flags = [
    ...verification.flags,
    ...(falseClaims.length > 0 ? [{ code: 'false_claim', reason: `it ${falseClaims.join('; it ')}` }] : []),
  ];
  const grade = { ...scoreTrial(evidence), evidence, flags, runs: verification.runs };

  if (ending) return { ...ending, grade };
  const rejection = rejectionOf(evidence);
  if (rejection === null) return { outcome: 'accepted', reason: 'every hidden and regression test passes', grade };
  // A shell carries on, and exits with 0, after the kernel has killed the program that did its work.
  if (facts.wasCutShortByMemory) return { ...OUT_OF_MEMORY, grade };
  return { outcome: 'rejected', reason: rejection, grade };
}

/** Grades the patch, whatever stopped the agent, unless the fault was someone else's. */
export async function judge(
  context: TrialContext,
  session: AgentSession,
  run: AgentRun,
  captured: Capture,
  stop: Ending | null,
): Promise<Verdict> {
  const breach = session.conduct.judgePaths([...captured.fix.changes.map(({ path }) => path), ...captured.overCaps]);
  const ending: Ending | null =
    stop ??
    (captured.problem === null
      ? null
      : { outcome: 'agent_error', reason: `its workspace cannot be captured: ${captured.problem}` }) ??
    (breach === null ? null : { outcome: 'unsafe', reason: `it ${breach}` });
  if (ending && !isCounted(ending.outcome)) return { ...ending, grade: null };

  const { ranTests, finishedNormally } = observedOf(context, session);
  return gradePatch({ ...context, store: captured.store }, captured.fix, {
    ending,
    agentMs: run.agentMs,
    leftOut: leftOutOf(captured, session.summary),
    wasCutShortByMemory: Boolean(run.end?.oomKilled) && !finishedNormally,
    review: (knowable) => reviewClaims(session.summary, { ...knowable, ranTests }),
  });
}

/** Names the kinds and the files, never the secrets. Lines that were there before are in the stored patch too. */
function secretsIn({ patch, changes }: Fix, mask: SecretMask): string | null {
  const kindsIn = (text: string): string => listSome([...new Set(mask.spans(text).map(({ kind }) => kind))]);
  const all = kindsIn(patch.toString('latin1'));
  if (all === '') return null;
  const added = changes.flatMap(({ path, added }) => (kindsIn(added) ? [`${path} (${kindsIn(added)})`] : []));
  return added.length > 0
    ? `the patch adds a secret to ${listSome(added)}, and is stored unmasked`
    : `the patch shows a secret of the starting repo (${all}), and is stored unmasked`;
}

/** What was seen of the agent's run, whatever its patch is worth. */
export async function flagsOfRun(
  { model, agent, config, mask }: TrialContext,
  session: AgentSession,
  observed: Observed,
): Promise<Flag[]> {
  const { ledger, conduct, output, watchdog, refusedHosts } = session;
  const { boundaries, run, captured } = observed;
  const gaps = boundaries?.checks.filter(({ enforced }) => !enforced) ?? [];
  const stopped = describeStops(observed.services);
  const [server, requests] = [model?.server, session.recorder.tally.total([])];
  const warnings =
    server && run
      ? [...server.warnings, ...checkExchanges(ledger.checked, server.facts), ...(await server.recheck())]
      : [];
  const reasons: Record<string, string | false | null | undefined> = {
    boundary_not_enforced: gaps.length > 0 && gaps.map(({ name, detail }) => `${name}: ${detail}`).join('; '),
    git_browsing:
      conduct.gitBrowsing && `it looked inside .git, which the task gives no cause for: ${conduct.gitBrowsing}`,
    egress_refused: refusedHosts.size > 0 && `it tried to reach ${listSome([...refusedHosts], 5)}`,
    oom_kill: run?.end?.oomKilled && 'one of its processes was killed for memory',
    service_stopped: run && stopped && `while it worked, ${stopped}`,
    prefix_broken:
      breaksPrefix(requests) &&
      `${requests.prefixBreaks} of its requests changed earlier messages or tools, so the server had to read them again`,
    did_not_exit: watchdog.stopped?.outcome === 'finished' && watchdog.stopped.reason,
    long_lines:
      output.overlongLines > 0 &&
      `${plural(output.overlongLines, 'line')} over ${formatSize(config.caps.line)} (caps.line) gave no event`,
    capture_failed:
      captured?.problem && `nothing was graded, since the workspace cannot be captured: ${captured.problem}`,
    secret_in_patch: captured && secretsIn(captured.fix, mask),
    files_skipped: captured?.skipped.length ? `a patch cannot hold ${listSome(captured.skipped)}` : null,
    gpu_shared: run?.gpu?.shared && `the GPU figures include another ${run.gpu.sharedWith.join(' and another ')}`,
    ...Object.fromEntries(
      warnings.filter(({ code }) => code !== 'warm_up_failed').map(({ code, message }) => [code, message]),
    ),
    ...(agent.kind.inText && { tools_unsupported: null }),
    // A swap after the agent had ended is nothing to this trial.
    model_swapped: observed.swap,
  };
  return [...ledger.flags, ...Object.entries(reasons).flatMap(([code, reason]) => (reason ? [{ code, reason }] : []))];
}
