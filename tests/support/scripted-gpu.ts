import { existsSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

/** Cells by nvidia-smi field name, without units. A field with no cell reads `[N/A]`. */
export type Cells = Record<string, string | number>;

export interface GpuScript {
  /** Each is laid over SCRIPTED_CARD. One card by default. */
  cards?: Cells[];
  /** Rows of `--query-compute-apps`: `pid`, `process_name` and `used_memory`. Null makes that query fail. */
  processes?: Cells[] | null;
  /** Fields that this driver is too old to know. */
  refuses?: string[];
  /** What it says then, in place of the real message. */
  refusal?: string;
  /** Printed before the first row. */
  banner?: string;
  /** Prints this and fails, whatever is asked. */
  failure?: string;
  /** While set, a looping call prints nothing, or exits. */
  fault?: 'stall' | 'die';
}

const SCRIPTED_CARD: Cells = {
  name: 'Scripted GPU',
  driver_version: '590.00',
  'utilization.gpu': 50,
  'memory.used': 8000,
  'memory.total': 24576,
  'power.draw': '200.00',
  'power.limit': '450.00',
  'temperature.gpu': 60,
  'clocks_event_reasons.active': '0x0000000000000000',
  'clocks_throttle_reasons.active': '0x0000000000000000',
};

const PROGRAM = String.raw`
const fs = require('node:fs');
const args = process.argv.slice(2);
fs.appendFileSync(__dirname + '/calls.jsonl', JSON.stringify({ pid: process.pid, args }) + '\n');
const load = () => JSON.parse(fs.readFileSync(__dirname + '/script.json', 'utf8'));
const print = (text) => fs.writeSync(1, text);
const fail = (text, code) => { print(text + '\n'); process.exit(code); };
const fieldsOf = (flag) => args.find((arg) => arg.startsWith(flag + '='))?.slice(flag.length + 1).split(',');
const rows = (fields, list) => list.map((cells) => fields.map((f) => cells[f] ?? '[N/A]').join(', ') + '\n').join('');

const script = load();
if (script.failure) fail(script.failure, 18);
const processFields = fieldsOf('--query-compute-apps');
if (processFields) {
  if (script.processes === null) fail('Not supported.', 3);
  print(rows(processFields, script.processes.map((cells) => ({ gpu_uuid: script.cards[0].uuid, ...cells }))));
  process.exit(0);
}
const fields = fieldsOf('--query-gpu');
const refused = fields.find((field) => script.refuses?.includes(field));
if (refused) fail(script.refusal ?? 'Field "' + refused + '" is not a valid field to query.\n', 2);
if (script.banner) print(script.banner + '\n');
const tick = () => {
  const { cards, fault } = load();
  if (fault === 'die') process.exit(15);
  if (fault !== 'stall') print(rows(fields, cards));
};
tick();
if (args.includes('-lms')) setInterval(tick, Number(args[args.indexOf('-lms') + 1]));
`;

/** Replaces the script of the nvidia-smi in `dir`. One that is running follows it from its next tick. */
export function rescriptGpu(dir: string, script: GpuScript): void {
  const cards = (script.cards ?? [{}]).map((cells, index) => ({
    ...SCRIPTED_CARD,
    index,
    uuid: `GPU-scripted-${index}`,
    ...cells,
  }));
  writeFileSync(path.join(dir, 'draft.json'), JSON.stringify({ processes: [], ...script, cards }));
  renameSync(path.join(dir, 'draft.json'), path.join(dir, 'script.json'));
}

/** Writes a scripted nvidia-smi into a new temporary folder, and returns that folder for PATH. */
export function scriptedGpu(script: GpuScript = {}): string {
  const dir = mkdtempSync(path.join(tmpdir(), 'trialbox-gpu-'));
  rescriptGpu(dir, script);
  writeFileSync(path.join(dir, 'program.cjs'), PROGRAM);
  const launcher = `#!/bin/sh\nexec '${process.execPath}' '${dir}/program.cjs' "$@"\n`;
  writeFileSync(path.join(dir, 'nvidia-smi'), launcher, { mode: 0o755 });
  return dir;
}

/** Every start of the nvidia-smi in `dir` so far. */
export function scriptedGpuCalls(dir: string): { pid: number; args: string[] }[] {
  const file = path.join(dir, 'calls.jsonl');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line) as { pid: number; args: string[] });
}
