// Nothing is sent to a deployed agent, and no adapter is loaded, before the user has seen the plan and agreed.
import * as clack from '@clack/prompts';
import { EXIT, ExplainedError, InputError } from '../../common/errors.js';
import { renderConversationPlan } from '../../report/conversation-view.js';
import { screenOf } from '../../report/terminal.js';
import type { AuditFlags } from './flags.js';

class Declined extends ExplainedError {
  readonly exitCode: number = EXIT.interrupted;
}

export function showPlan(shown: Parameters<typeof renderConversationPlan>[0]): void {
  process.stderr.write(`${renderConversationPlan(shown, screenOf(process.stderr))}\n\n`);
}

export async function askToGoOn({ yes }: Pick<AuditFlags, 'yes'>): Promise<void> {
  if (yes) return;
  if (!(process.stdin.isTTY && process.stderr.isTTY))
    throw new InputError('Nothing was sent: there is no terminal to ask on.', 'Add --yes to go ahead.');
  const answer = await clack.confirm({ message: 'Go ahead?', initialValue: false, output: process.stderr });
  if (answer !== true) throw new Declined('Nothing was sent.');
}
