import path from 'node:path';
import { InputError, messageOf } from '../common/errors.js';
import type { Config } from '../config/schema.js';
import { BuildError, type Engine, type Image, type ShowStatus } from '../sandbox/engine.js';
import { type ImageSource, readBuildContext, stepThatFetches } from './dockerfile.js';
import { imageWithToolchains } from './toolchains.js';

const GRANT = 'If you trust the task, set "setup: { dockerfileNetwork: default }" in trialbox.yaml.';

/** The image that a task names or describes, or else the config's. It is pulled or built if need be. */
export async function imageFor(
  source: ImageSource,
  engine: Engine,
  { sandbox, setup }: Pick<Config, 'sandbox' | 'setup'>,
  onStatus: ShowStatus,
  signal: AbortSignal,
): Promise<Image> {
  if (source.service !== undefined && engine.buildTaskImage === null) {
    throw new InputError(
      `${engine.name} cannot run the service "${source.service}" of the task ${source.id}, which has an image of its own: it has only this host's programs.`,
      'Use "--sandbox docker" or "--sandbox podman", or install the server here. The stock postgres and redis then run as they are, and any other with a "command" in place of its image.',
    );
  }
  const context = await readBuildContext(source);
  const name = source.spec.image ?? sandbox.image;
  if (context === null)
    return name === undefined
      ? imageWithToolchains(source, engine, sandbox, onStatus, signal)
      : engine.image(name, onStatus);
  const file = path.join(source.dir, source.spec.dockerfile ?? '');
  if (engine.buildTaskImage === null) {
    const cure = 'Use "--sandbox docker" or "--sandbox podman", or install what it needs with "setup".';
    throw new InputError(`${engine.name} cannot build ${file}: it has only this host's programs.`, cure);
  }
  const network = setup.dockerfileNetwork;
  const step = network === 'none' ? stepThatFetches(context.dockerfile.text) : undefined;
  if (step !== undefined)
    throw new InputError(`${file} may use the network, which your config does not grant: ${step}`, GRANT);
  const { archive, digest } = context;
  const onBuild = (): void => onStatus(`Building the image of ${source.service ?? source.id} (once)`);
  try {
    return await engine.buildTaskImage({
      archive,
      digest,
      dockerfile: context.dockerfile.name,
      network,
      onBuild,
      signal,
    });
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof BuildError)) throw error;
    const cure = network === 'none' ? `Its steps have no network. ${GRANT}` : 'Mend it, and try again.';
    throw new InputError([`${file} does not build: ${messageOf(error)}`, ...error.lastLines].join('\n  '), cure);
  }
}
