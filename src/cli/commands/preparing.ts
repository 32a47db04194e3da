// The commands that get a machine ready.
import type { Command } from 'commander';
import { define, engineOption, runsOption } from './define.js';

export function addFirstCommands(program: Command): void {
  define(program, {
    name: 'demo',
    summary: 'run shipped tasks against scripted models: no GPU, key or network',
    example: 'demo',
    load: async () => (await import('../demo.js')).demo,
  })
    .addOption(engineOption())
    .addOption(runsOption());

  define(program, {
    name: 'doctor',
    summary: 'say what this host can run and enforce',
    example: 'doctor',
    load: async () => (await import('../doctor.js')).doctor,
  }).addOption(engineOption());
}

export function addInstallingCommands(program: Command): void {
  define(program.command('image').description('prepare sandbox images'), {
    name: 'build',
    summary: 'build the default image',
    example: 'image build --rootfs',
    load: async () => (await import('../image.js')).buildImage,
  })
    .option('--rootfs [tar]', 'use no registry: build on this Debian root filesystem, or make one with mmdebstrap')
    .addOption(engineOption());

  define(program.command('agent').description('prepare agents'), {
    name: 'install',
    summary: 'install pinned agents ahead of an offline night',
    example: 'agent install qwen-code',
    load: async () => (await import('../agent.js')).installAgents,
  }).argument('[names...]', "agents from the config, or kinds (default: the config's)");
}
