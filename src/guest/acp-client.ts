// Drives an agent through the Agent Client Protocol, inside its sandbox. It takes the agent's command as arguments and
// the prompt on stdin, and prints one event a line. It offers no files and no terminal, so the agent uses its own.
import { spawn } from 'node:child_process';
import { Readable, Writable } from 'node:stream';
import { text as readAll } from 'node:stream/consumers';
import * as acp from '@agentclientprotocol/sdk';

/** So that memory stays flat, whatever the agent reports. */
const MOST_OPEN_CALLS = 1000;

const emit = (event: object): void => void process.stdout.write(`${JSON.stringify(event)}\n`);

function leave(event: object, exitCode: number): void {
  process.stdout.write(`${JSON.stringify(event)}\n`, () => process.exit(exitCode));
}

/** Turns a session's updates, which come in pieces, into whole events. */
class Events {
  /** What the agent has said since its last tool call. */
  answer: string = '';
  private prose = { type: 'message', text: '' };
  private readonly open = new Map<string, { call: acp.ToolCallUpdate; isTold: boolean }>();

  take(update: acp.SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk') this.say('message', update.content);
    else if (update.sessionUpdate === 'agent_thought_chunk') this.say('reasoning', update.content);
    else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') this.call(update);
  }

  flush(): void {
    if (this.prose.text !== '') emit(this.prose);
    this.prose.text = '';
  }

  private say(type: string, content: acp.ContentBlock): void {
    if (content.type !== 'text') return;
    if (type !== this.prose.type) this.flush();
    this.prose = { type, text: this.prose.text + content.text };
    if (type === 'message') this.answer += content.text;
  }

  private call(update: acp.ToolCallUpdate): void {
    const id = update.toolCallId;
    const known = this.open.get(id);
    const call = { ...known?.call, ...update, title: known?.call.title ?? update.title ?? '' };
    const hasEnded = call.status === 'completed' || call.status === 'failed';
    // A call is reported only once its input is known, which may come in a later update.
    const isTold = hasEnded || (call.status === 'in_progress' && Object.keys(call.rawInput ?? {}).length > 0);
    this.flush();
    this.answer = '';
    if (isTold && !known?.isTold)
      emit({ type: 'tool_call', id, name: call.title, input: JSON.stringify(call.rawInput ?? {}) });
    if (hasEnded) {
      this.open.delete(id);
      const texts = call.content?.flatMap((part) =>
        part.type === 'content' && 'text' in part.content ? part.content.text : [],
      );
      const output = texts?.join('\n') || JSON.stringify(call.rawOutput ?? '');
      emit({ type: 'tool_result', id, output, isError: call.status === 'failed' });
    } else if (known || this.open.size < MOST_OPEN_CALLS)
      this.open.set(id, { call, isTold: isTold || Boolean(known?.isTold) });
  }
}

/** The sandbox confines the agent, and the gateway holds it to its list of tools. */
function allow({ options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
  const option =
    options.find(({ kind }) => kind === 'allow_once') ?? options.find(({ kind }) => kind === 'allow_always');
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}

async function converse(agent: acp.ClientContext, prompt: string): Promise<string> {
  const { agentInfo } = await agent.request(acp.methods.agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION });
  emit({ type: 'started', version: agentInfo?.version ?? null });
  const session = await agent.buildSession(process.cwd()).start();
  const events = new Events();
  // A failure comes as an update too.
  session.prompt(prompt).catch(() => undefined);
  try {
    for (;;) {
      const next = await session.nextUpdate();
      if (next.kind !== 'stop') events.take(next.update);
      else if (next.stopReason === 'end_turn') return events.answer;
      else throw new Error(`it stopped with "${next.stopReason}"`);
    }
  } finally {
    events.flush();
  }
}

const [program = '', ...args] = process.argv.slice(2);
const prompt = await readAll(process.stdin);
const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] });
const fail = (error: unknown): void => {
  const details = error instanceof acp.RequestError && error.data ? ` ${JSON.stringify(error.data)}` : '';
  leave({ type: 'error', text: String(error) + details }, 1);
};
child.on('error', fail);
await acp
  .client({ name: 'trialbox' })
  .onRequest(acp.methods.client.session.requestPermission, ({ params }) => allow(params))
  .connectWith(
    acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>),
    (agent) => converse(agent, prompt),
  )
  .then((text) => leave({ type: 'finished', text }, 0), fail);
