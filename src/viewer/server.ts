// The server behind `trialbox view`.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import type { ZodError } from 'zod';
import type { ContentReader } from '../bundle/content.js';
import { appendDecision, decisionSchema } from '../bundle/decisions.js';
import type { Bundle } from '../bundle/reader.js';
import { HostError, InputError, codeOf, messageOf } from '../common/errors.js';
import { parseJson } from '../common/text.js';
import { KiB, MiB } from '../common/units.js';
import { rebuild } from './derived-files.js';
import { guard } from './access.js';
import { ContentFilter, type ContentLimits, withoutFolder } from './content-filter.js';
import { renderPage } from './page.js';
import { reasonsDocument, runDocument } from './run-document.js';
import { RunCache } from './run-cache.js';
import { trialDocument, wholeFile } from './trial-document.js';

const CONTENT_LIMITS: ContentLimits = {
  fileBytes: 80 * MiB,
  logChars: 200_000,
  patchChars: 2_000_000,
  timelineChars: 20_000_000,
  partChars: 50_000,
};

export interface ViewerOptions {
  runsDir: string;
  /** The one run of that folder to serve, if not all. */
  only?: string;
  /** 0 for a free one. */
  port: number;
  /** Null for metadata only. */
  content: ContentReader | null;
  /** Offered as the author of decisions. */
  author: string;
  onWarning: (message: string) => void;
}

export interface Viewer {
  /** With the token. */
  url: string;
  close(): Promise<void>;
}

function refuse(status: 400 | 404 | 413, message: string): never {
  throw new HTTPException(status, { message });
}

const postedSchema = decisionSchema.omit({ time: true });

function problemWith({ issues: [issue] }: ZodError): string {
  const field = String(issue?.path[0]);
  if (issue?.code === 'too_big') return `The ${field} is too long. Keep it to ${issue.maximum} characters.`;
  if (field === 'reason' || field === 'author')
    return `A decision needs ${field === 'reason' ? 'a reason' : 'an author'}.`;
  return 'Choose what to decide.';
}

/** An open page asks again and again, and gets the document only if it has changed. With no version, it always does. */
async function ifChanged(context: Context, version: string | null, make: () => Promise<object>): Promise<Response> {
  if (version === null) return context.json(await make());
  const headers = { ETag: `"${version}"` };
  const isKnown = context.req.header('If-None-Match') === headers.ETag;
  return isKnown ? context.body(null, 304, headers) : context.json(await make(), 200, headers);
}

function routes({ runsDir, only, content, author, onWarning }: ViewerOptions, token: string): Hono {
  const runCache = new RunCache(runsDir, only);
  const { html, policy } = renderPage({ mode: 'server', author, metadataOnly: content === null });
  const open = (context: Context, trial: string | null = null): [Bundle, ContentFilter] => {
    const id = context.req.param('run') ?? '';
    const bundle = runCache.bundle(id) ?? refuse(404, `There is no run "${id}".`);
    if (trial !== null && !bundle.run.plan.some((planned) => planned.id === trial))
      refuse(404, `The run ${id} has no trial "${trial}".`);
    return [bundle, new ContentFilter(bundle, content ?? { gap: 'withheld' }, CONTENT_LIMITS)];
  };

  const app = new Hono().use(guard(token));
  app.get('/', (context) =>
    context.html(html, 200, { 'Content-Security-Policy': `${policy}; frame-ancestors 'none'` }),
  );
  app.get('/api/runs', async (context) => context.json(await runCache.list()));
  app.get('/api/runs/:run', (context) => {
    const [bundle, filter] = open(context);
    return ifChanged(context, runCache.versionOf(bundle), () => runDocument(bundle, filter));
  });
  app.get('/api/runs/:run/reasons', async (context) => context.json(await reasonsDocument(...open(context))));
  app.get('/api/runs/:run/trials/:trial', (context) => {
    const id = context.req.param('trial');
    const [bundle, filter] = open(context, id);
    const trial = bundle.trials.find((one) => one.id === id);
    return ifChanged(context, trial ? `${trial.endedAt}/${trial.grade ?? 0}` : null, () =>
      trialDocument(bundle, id, filter, { claimsCanWait: context.req.query('claims') === undefined }),
    );
  });
  app.get('/api/runs/:run/trials/:trial/file', async (context) => {
    const id = context.req.param('trial');
    const [bundle, filter] = open(context, id);
    const file = await wholeFile(bundle, id, context.req.query('name') ?? '', filter);
    return file.gap ? refuse(404, `That file is not available: ${file.gap}.`) : context.text(file.value);
  });

  const small = bodyLimit({ maxSize: 64 * KiB, onError: () => refuse(413, 'The decision is too long.') });
  app.post('/api/runs/:run/decisions', small, async (context) => {
    const { data, error } = postedSchema.safeParse(parseJson(await context.req.text()));
    if (error) refuse(400, problemWith(error));
    const [bundle] = open(context, data.trial);
    const trial = bundle.trials.find(({ id, outcome }) => id === data.trial && outcome !== 'interrupted');
    if (data.trial !== null && trial === undefined) refuse(400, 'That trial has no result to decide on.');
    if (trial && (data.trialStartedAt ?? trial.startedAt) !== trial.startedAt)
      refuse(400, 'That trial has run again since this form was opened. Close it, and look at the new result.');
    const decision = appendDecision(bundle.runDir, data);
    // The decision stands even if the files that are derived from it cannot be written.
    try {
      await rebuild(open(context)[0]);
    } catch (failure) {
      onWarning(`The decision is recorded, but the run's summary and page are not up to date: ${messageOf(failure)}`);
    }
    return context.json(decision, 201);
  });

  app.notFound((context) => context.text('There is nothing at this address.', 404));
  return app.onError((error, context) => {
    const isRefused = error instanceof InputError && context.req.method === 'POST';
    const status = error instanceof HTTPException ? error.status : isRefused ? 400 : 500;
    return context.text(withoutFolder(messageOf(error), runsDir), status);
  });
}

/** Listens on the loopback only. */
export async function startViewer(options: ViewerOptions): Promise<Viewer> {
  const token = randomBytes(24).toString('base64url');
  const listener = getRequestListener(routes(options, token).fetch, { overrideGlobalObjects: false });
  const server = http.createServer((request, response) => void listener(request, response));
  await once(server.listen(options.port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    const cause = codeOf(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
    throw new HostError(`The viewer cannot listen on port ${options.port}: ${cause}.`, 'Choose another with --port.');
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    close: async () => {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
