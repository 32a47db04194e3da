// Whose fault a failed model request is. It is found out by asking the server, never by reading the agent's output.
// A trial leaves the count only on evidence that the agent cannot make. Short of that, it stays, with a doubt.
import { offersTools } from '../gateway/wire.js';
import { clip } from '../common/text.js';
import { KiB } from '../common/units.js';
import { type Exchange, type Fault, isBadOutput } from '../gateway/exchange.js';
import { isAboutServerState, isCacheFull, isTooLargeForAccount } from '../models/error-text.js';
import { PATIENCE_MS, ask, controlFailure, describeRefusalOfTools, isRefusalOfTools, toolFailure } from './control.js';
import { type InquiryResult, type Inquiry, agentAtFault, whileAlone, providerAtFault, wasServed } from './inquiry.js';

/** Several times the first request of any agent that trialbox knows. */
const LONGEST_OPENING_CHARS = 256 * KiB;
/** With these, the server says that the request itself is wrong. */
const BAD_REQUEST = [400, 413, 422];
/** With these, it says that it is too busy. */
const OVERLOADED = [503, 529];

const isOpening = ({ ledger }: Inquiry, { request }: Exchange): boolean =>
  ledger.history.lastAnswered === null && request.body.length <= LONGEST_OPENING_CHARS;

const quote = ({ message }: Fault): string => clip(message, 300);

const overflow = (fault: Fault): InquiryResult => ({
  ending: { outcome: 'context_overflow', reason: `its conversation outgrew the context: ${quote(fault)}` },
});

function replay({ model, signal }: Inquiry, { request, startedAt, endedAt }: Exchange): Promise<Exchange> {
  return ask(model.server, request, signal, Math.max(PATIENCE_MS, 2 * (endedAt - startedAt)));
}

async function blameOverflow({ model }: Inquiry, fault: Fault): Promise<InquiryResult> {
  const shrunk = (await model.server.recheck()).find(({ code }) => code === 'context_shrunk');
  return shrunk
    ? providerAtFault(`the model server no longer gives the context that it did: ${quote(fault)}`)
    : overflow(fault);
}

/** It is not replayed, since the model may well write something else the next time. */
async function blameOutput({ model, signal }: Inquiry, failed: Exchange, fault: Fault): Promise<InquiryResult> {
  const control = await controlFailure(model.server, signal, failed.request.path);
  const wasNamed = fault.status !== null || failed.reply.error !== null;
  // A broken server can give a parser's bare error for any request, or die without a word.
  const isBroken =
    control !== null &&
    (control.message === fault.message || (!wasNamed && (control.status !== null || !(await model.server.isAlive()))));
  if (isBroken) return providerAtFault(`the model server failed, and failed a control request too: ${quote(fault)}`);
  const what = fault.kind === 'bad_output' ? 'a reply that the server could not finish' : 'a malformed tool call';
  return agentAtFault(`the model wrote ${what}: ${quote(fault)}`);
}

/** It sends no control request: a small one gets past a limit on tokens, and an agent can use the limit up itself. */
export function blameLimit(inquiry: Inquiry, failed: Exchange, fault: Fault): InquiryResult {
  const { ledger } = inquiry;
  const hasWorked = ledger.history.lastAnswered !== null;
  if (!isOpening(inquiry, failed) && failed.toldWaitMs === null && isTooLargeForAccount(fault.message)) {
    return agentAtFault(
      `its request is larger than the account may send: ${quote(fault)}`,
      "the agent chose the size of its request, and the limit is the account's",
    );
  }
  if (hasWorked && ledger.waiting?.request === failed.request) {
    return agentAtFault(
      `it hung up on a request that was waiting for a rate limit: ${quote(fault)}`,
      'the agent may have used up the limit itself, and did not wait for it to pass',
    );
  }
  return providerAtFault(`the model server refused it for the account's limit: ${quote(fault)}`);
}

/** A limit on tokens may also come as a 413, or as an error in a stream that has begun. */
export function isLimit({ kind, status, message }: Fault): boolean {
  if (kind === 'stream_error') return /"code":"?(429|402)\b/.test(message);
  return status === 429 || status === 402 || (status === 413 && /tokens per (min|hour|day)/i.test(message));
}

/** A request can bring a server down. That is tried again only on a server that is trialbox's own. */
export async function blameOutage(inquiry: Inquiry, reason: string): Promise<InquiryResult> {
  const { model, ledger, signal } = inquiry;
  const { server } = model;
  const suspect = ledger.history.firstFailed;
  if (suspect?.fault?.status !== null) return providerAtFault(reason);
  if (server.config.serve === undefined) {
    const wasRefused = /ECONNREFUSED/.test(suspect.fault.message);
    return { ...providerAtFault(reason), ...(!wasRefused && { doubt: 'the server went down at work on its request' }) };
  }
  const diesAgain = await whileAlone(inquiry, async () => {
    const isUp =
      (await server.isAlive()) ||
      (await server.revive(signal).then(
        () => true,
        () => false,
      ));
    if (!isUp || (await controlFailure(server, signal, suspect.request.path)) !== null) return false;
    return !wasServed(await replay(inquiry, suspect), suspect) && !(await server.isAlive());
  });
  if (!diesAgain) return providerAtFault(reason);
  return agentAtFault(
    'its request brought the model server down, and did so again after a restart',
    'a sound server survives any request, but only this one brings it down',
  );
}

/** Null if the server takes tools, or the request had none. */
async function blameTools(
  { model, agent, ledger, signal }: Inquiry,
  { request }: Exchange,
): Promise<InquiryResult | null> {
  if (!offersTools(request)) return null;
  const fault = await toolFailure(model.server, signal, request.path);
  if (fault === null) return null;
  const reason = `the model server fails every request that offers a tool: ${quote(fault)}`;
  if (Boolean(agent.tools?.length) || ledger.history.hasUsedTools || !isRefusalOfTools(fault))
    return providerAtFault(reason);
  // An agent that works without tools could offer one only to be excused.
  const [problem, cure] = describeRefusalOfTools(model.server, fault);
  return {
    ...agentAtFault(reason, `the agent has no list of tools, and offered some to a server that takes none. ${cure}`),
    misfit: { outcome: 'provider_error', problem, cure },
  };
}

/** For a failure that did not come again. */
function blameOnce({ model, ledger }: Inquiry, failed: Exchange, fault: Fault, again: Exchange): InquiryResult {
  const mayBeOutput = fault.status === null || fault.status === 500;
  // Ollama passes on its parsers' errors bare, and has too many parsers for a list of their words.
  const isBare = model.server.facts.kind === 'ollama' && fault.status === 500 && !isAboutServerState(fault.message);
  const why =
    ledger.history.provocation(failed) ||
    (mayBeOutput && isBadOutput(again.fault) && "it could not parse the model's reply to the replay") ||
    (isBare && 'the error may be about what the model wrote');
  return why
    ? agentAtFault(
        `its request failed, and not when replayed: ${quote(fault)}`,
        `the server may have failed by itself, but ${why}`,
      )
    : providerAtFault(`the model server failed a request that it answered when replayed: ${quote(fault)}`);
}

/** For a failure that came again, though a control request passes. */
async function blameTwice(inquiry: Inquiry, failed: Exchange, fault: Fault, again: Exchange): Promise<InquiryResult> {
  const reason = `its own request fails again when replayed, while a control request passes: ${quote(fault)}`;
  const { history } = inquiry.ledger;
  // A server that is short of memory still answers a small request. Its words may hold an id, so they are not compared.
  const old = history.lastAnswered && again.fault && (await replay(inquiry, history.lastAnswered)).fault;
  if (old && old.kind === again.fault?.kind && old.status === again.fault.status)
    return providerAtFault(`the model server now fails a request that it had answered before: ${quote(old)}`);
  if (OVERLOADED.includes(again.fault?.status ?? 0) && isOpening(inquiry, failed) && !history.provocation(failed))
    return providerAtFault(`the model server is too busy for the agent's first request: ${quote(fault)}`);
  if (BAD_REQUEST.includes(fault.status ?? 0) && again.fault?.status === fault.status) return agentAtFault(reason);
  return agentAtFault(reason, 'the server fails only this request, and does not say that the request is wrong');
}

/** For a trial that ended on `failed`. */
export async function blameFailure(inquiry: Inquiry, failed: Exchange, fault: Fault): Promise<InquiryResult> {
  const { model, signal } = inquiry;
  const isShared = isCacheFull(fault.message);
  if (isLimit(fault)) return blameLimit(inquiry, failed, fault);
  if (fault.kind === 'overflow' && !isShared) return blameOverflow(inquiry, fault);
  if (isBadOutput(fault)) return blameOutput(inquiry, failed, fault);
  if (isShared) {
    const [again, isAlone] = await whileAlone(
      inquiry,
      async (isAlone) => [await replay(inquiry, failed), isAlone] as const,
    );
    if (again.fault?.kind === 'overflow')
      return isAlone ? blameOverflow(inquiry, fault) : { ...overflow(fault), doubt: 'it could not be tried alone' };
    if (wasServed(again, failed)) return blameOnce(inquiry, failed, fault, again);
  }
  if ((await controlFailure(model.server, signal, failed.request.path)) !== null)
    return blameOutage(inquiry, `the model server failed, and failed a control request too: ${quote(fault)}`);
  // An empty reply from a sound server is the model's own, and may well not come twice.
  if (fault.kind === 'empty') return agentAtFault('the model ended on an empty reply, while the server works');
  const refusal = await blameTools(inquiry, failed);
  if (refusal) return refusal;
  const again = await replay(inquiry, failed);
  if (again.fault && isLimit(again.fault)) return blameLimit(inquiry, again, again.fault);
  return wasServed(again, failed)
    ? blameOnce(inquiry, failed, fault, again)
    : blameTwice(inquiry, failed, fault, again);
}
