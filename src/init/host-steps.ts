import { MiB, formatSize } from '../common/units.js';
import { ENGINE_NAMES, type EngineName, openEngine, whyUnusable } from '../sandbox/engines.js';
import { startGpuMonitor } from '../telemetry/gpu-monitor.js';
import type { WizardStep } from './step.js';
import { comment, noted } from './yaml-lines.js';

interface FoundEngine {
  name: EngineName;
  version: string | null;
  hasImage: boolean;
  problem: string | null;
}

async function tryEngine(name: EngineName): Promise<FoundEngine> {
  try {
    const engine = await openEngine(name);
    const hasImage = await engine.image(undefined).then(Boolean, () => false);
    return { name, version: engine.version, hasImage, problem: null };
  } catch (error) {
    return { name, version: null, hasImage: false, problem: whyUnusable(error) };
  }
}

export const engineStep: WizardStep = async ({ answers, dialog }) => {
  const names = answers.sandbox === undefined || answers.sandbox === 'auto' ? ENGINE_NAMES : [answers.sandbox];
  const engines = await Promise.all(names.map(tryEngine));
  const working = engines.filter(({ problem }) => problem === null);
  const found = working.map(({ name, version }) => `${name} ${version}`).join(', ');
  dialog.say(`Sandbox: ${found || 'no engine works'}`);

  const choices = [
    { value: 'auto', label: 'auto', hint: 'the first that works' },
    ...working.map(({ name, hasImage }) => ({
      value: name,
      label: name,
      hint: hasImage ? undefined : 'the first run builds its image',
    })),
  ];
  // Building an image may fail, and only `auto` then goes on to the next engine.
  const suggested = working[0]?.hasImage ? working[0].name : 'auto';
  const engine =
    answers.sandbox ?? (working.length > 1 ? await dialog.pick('Which engine?', choices, suggested) : suggested);
  const reasons = engines.map(({ name, problem }) => `  ${name}: ${problem}`);
  return {
    lines: [
      'sandbox:',
      noted(`  engine: ${engine}`, found ? `found: ${found}` : 'none worked: see "trialbox doctor"'),
      noted('  cpus: 2', 'for each sandbox'),
      '  memory: 4GiB',
    ],
    facts: { engine, engines },
    problem: found ? undefined : ['A run needs a sandbox engine.', ...reasons].join('\n'),
  };
};

/** There is nothing to choose: a run samples every card that it finds. */
export const gpuStep: WizardStep = async ({ dialog }) => {
  const monitor = await startGpuMonitor();
  const { devices, notice } = monitor;
  await monitor.stop();
  const cards = devices.map(({ name, vramTotalMiB }) =>
    vramTotalMiB ? `${name} (${formatSize(vramTotalMiB * MiB)})` : name,
  );
  const found = cards.length > 0 ? `GPU: ${cards.join(', ')}` : (notice ?? 'GPU: none');
  dialog.say(found);
  return { lines: [comment(found)], facts: { gpu: { devices, notice } } };
};
