// The issue that a commit closes, from a tracker that the user has named. GitHub, Gitea and GitLab answer alike.
import { z } from 'zod';
import { HostError, InputError } from '../../common/errors.js';
import { ask, bodyOf, describeAnswer, isReply } from '../../models/endpoint.js';

const TOKEN_VARIABLE = 'TRIALBOX_ISSUES_TOKEN';
const DEADLINE_MS = 30_000;

const issueSchema = z.object({
  title: z.string(),
  body: z.string().nullish(),
  description: z.string().nullish(),
  pull_request: z.unknown().optional(),
});

/** Returns a function that gives the first issue which a text closes or names as one. A pull request tells of the fix, and is none. */
export function issuesAt(url: string | undefined, signal: AbortSignal): (text: string) => Promise<string> {
  if (url === undefined) return () => Promise.resolve('');
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? ''))
    throw new InputError('--issues is no URL.', 'Give one such as https://api.github.com/repos/acme/shop/issues.');
  const address = { config: { url }, apiKey: process.env[TOKEN_VARIABLE]?.trim() || undefined, signal };
  return async (text) => {
    const number = /(?:\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #|issue[:}]`|\/issues\/)(\d+)/i.exec(text)?.[1];
    if (number === undefined) return '';
    const answer = await ask(address, `${url.replace(/\/+$/, '')}/${number}`, { deadlineMs: DEADLINE_MS });
    if (isReply(answer) && [301, 404, 410].includes(answer.status)) return '';
    const issue = bodyOf(answer, issueSchema);
    if (issue === null)
      throw new HostError(
        `The issue ${number} cannot be read: ${describeAnswer(address, answer)}`,
        `Check --issues and ${TOKEN_VARIABLE}.`,
      );
    const body = (issue.body ?? issue.description ?? '').replace(/<!--[^]*?-->|\r/g, '');
    return issue.pull_request ? '' : `${issue.title}\n\n${body}`;
  };
}
