// A Harbor task's environment/: the agent's image, and the other containers of its Compose file.
import path from 'node:path';
import { InputError } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import type { Variables } from '../../config/variables.js';
import type { TaskFile } from '../../repo/task-file.js';
import type { ServiceSettings } from '../../task/services-schema.js';
import { type ComposeService, readCompose } from '../services/compose.js';
import { DOCKERFILE, IMAGE_NAME, type ImportContext } from './candidate.js';
import { type ImageFiles, copyStep, withSteps } from './dockerfile.js';
import { readFolder, readTextIn, under } from './files.js';
import type { HarborConfig } from './harbor-config.js';
import { prefetchingSteps } from './script-installs.js';

export const COMPOSE = /^(docker-)?compose\.ya?ml$/;
const FOLDER = path.posix.dirname(DOCKERFILE);
const AGENTS_OWN = 'main';

export interface Services {
  settings: Record<string, ServiceSettings>;
  /** The folders that their images are built from, by their paths in the task's folder. */
  files: TaskFile[];
}

export interface HarborEnvironment {
  image: ImageFiles;
  services: Services;
  /** What the Compose file sets for the agent, as task.yaml has it. */
  env: ServiceSettings['env'];
}

/** The files under the folder `place`, with paths from there. */
const filesAt = (files: readonly TaskFile[], place: string): TaskFile[] =>
  files.flatMap((file) =>
    file.path.startsWith(`${place}/`) ? { ...file, path: file.path.slice(place.length + 1) } : [],
  );

/** What Compose mounts from the task's folder is copied into the image. */
function withMounts(image: ImageFiles, mounts: Variables, files: readonly TaskFile[], owner: string): ImageFiles {
  return Object.entries(mounts).reduce((result, [target, source], at): ImageFiles => {
    const copy = `.mounted-${at}`;
    const single = files.find((file) => file.path === source);
    const copies = single ? [{ ...single, path: copy }] : under(copy, filesAt(files, source));
    if (copies.length === 0)
      throw new InputError(`Its container ${owner} mounts ${source}, which is not in ${FOLDER}/.`);
    const dockerfile = `${result.dockerfile.trimEnd()}\n${copyStep(copy, target)}`;
    return { dockerfile, context: [...result.context, ...copies] };
  }, image);
}

function serviceOf({ name, settings, refusal, unset }: ComposeService, files: readonly TaskFile[]): Services {
  if (refusal !== null) throw new InputError(`Its service ${name} ${refusal}.`);
  if (unset.length > 0)
    throw new InputError(
      `Its service ${name} needs ${listSome(unset)} from this host, as one that calls an outside API does. Services get no variable of the host, and no network.`,
    );
  const { image, dockerfile, files: mounts = {}, ...rest } = settings;
  if (dockerfile === undefined && Object.keys(mounts).length === 0)
    return { settings: { [name]: settings }, files: [] };
  const text = dockerfile
    ? files.find((file) => file.path === dockerfile)?.content.toString()
    : IMAGE_NAME.test(image ?? '') && `FROM ${image}`;
  if (!text)
    throw new InputError(`Its service ${name} is built from ${dockerfile ?? image}, which is not in ${FOLDER}/.`);
  const context = dockerfile === undefined ? [] : filesAt(files, path.posix.dirname(dockerfile));
  const ahead = prefetchingSteps(context);
  const folder = `services/${name}`;
  const writable = [...(rest.writable ?? []), ...(ahead ? [ahead.cache] : [])];
  return {
    settings: { [name]: { dockerfile: `${folder}/Dockerfile`, ...rest, ...(writable.length > 0 && { writable }) } },
    files: under(folder, withSteps(withMounts({ dockerfile: text, context }, mounts, files, name), ahead?.steps ?? [])),
  };
}

function ownImage(
  dockerfile: string | null,
  prebuilt: string | undefined,
  context: readonly TaskFile[],
  workdir?: string,
): ImageFiles {
  if (prebuilt === undefined && dockerfile !== null) return { dockerfile, context };
  if (prebuilt === undefined)
    throw new InputError(`It has neither ${DOCKERFILE} nor environment.docker_image.`, 'Add one.');
  if (!IMAGE_NAME.test(prebuilt)) throw new InputError(`${JSON.stringify(prebuilt)} cannot name an image.`);
  // Beside a ready image and no Dockerfile, the files of environment/ are the task's starting files.
  if (dockerfile !== null || context.length === 0) return { dockerfile: `FROM ${prebuilt}`, context: [] };
  const copy = copyStep('files', `${workdir ?? '.'}/`);
  return { dockerfile: `FROM ${prebuilt}\n${copy}`, context: under('files', context) };
}

/** `variables` fill in the Compose file. */
export async function readEnvironment(
  dir: string,
  { environment }: HarborConfig,
  variables: Variables,
  { image, note }: Pick<ImportContext, 'image' | 'note'>,
): Promise<HarborEnvironment> {
  const own = await readFolder(dir, FOLDER);
  const files = under(FOLDER, own);
  const compose = own.find((file) => COMPOSE.test(file.path))?.path;
  const text = compose && (await readTextIn(dir, `${FOLDER}/${compose}`));
  const containers = text
    ? readCompose(text, `${FOLDER}/${compose}`, { dir: FOLDER, variables, except: [AGENTS_OWN] })
    : [];
  const main = containers.find(({ name }) => name === AGENTS_OWN)?.settings ?? {};
  const services = containers
    .filter(({ name, profiles }) => name !== AGENTS_OWN && profiles.length === 0)
    .map((container) => serviceOf(container, files));
  const unread = containers.flatMap(({ name, unread: keys }) => keys.map((key) => `${name}.${key}`));
  if (unread.length > 0)
    note(
      `These keys of ${compose} have no effect here, where the agent reaches every service: ${listSome(unread, 10)}.`,
    );
  if (main.writable?.length)
    note(`The volumes of its container main are not there, and no service shares them: ${listSome(main.writable)}.`);
  const volumes = containers.filter(({ name }) => name !== AGENTS_OWN).flatMap((one) => [...new Set(one.volumes)]);
  const shared = new Set(volumes.filter((name, at) => volumes.indexOf(name) < at));
  if (shared.size > 0)
    note(`Its services do not share these volumes here, and each gets an empty one: ${listSome([...shared])}.`);
  if (main.entrypoint !== undefined || !/^$|sleep|tail/.test(String(main.command ?? '')))
    note('The command and the entrypoint that Compose gives its container main are not run.');

  const dockerfile = await readTextIn(dir, DOCKERFILE);
  const prebuilt = image ?? environment.docker_image ?? (dockerfile === null ? main.image : undefined);
  const context = compose && dockerfile === null ? [] : own.filter((file) => !COMPOSE.test(file.path));
  return {
    image: withMounts(
      ownImage(dockerfile, prebuilt, context, environment.workdir),
      main.files ?? {},
      files,
      AGENTS_OWN,
    ),
    services: {
      settings: Object.fromEntries(services.flatMap(({ settings }) => Object.entries(settings))),
      files: services.flatMap((service) => service.files),
    },
    env: main.env,
  };
}
