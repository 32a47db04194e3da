import type { ShowStatus } from '../sandbox/engine.js';
import type { Agent } from './agent.js';
import { type OwnKitOptions, snapshotKit } from './own-kit.js';
import { type Kit, installPackage, installPinned } from './packages.js';

export interface KitOptions extends Pick<OwnKitOptions, 'hide' | 'mountsAsUid'> {
  /** The sandboxes' processor, if they are on another machine. */
  arch?: string | undefined;
}

/** The folder to mount for this agent, installed if need be. Null if it needs none. */
export async function prepareKit(
  { name, kindName, kind, config, version, kitDigest }: Agent,
  onStatus: ShowStatus,
  own: KitOptions,
): Promise<Kit | null> {
  if (config.kit !== undefined) return snapshotKit(`agents.${name}.kit`, config.kit, { ...own, digest: kitDigest });
  if (config.package !== undefined) return installPinned(config.package, onStatus, own.arch);
  if (kind.kit === undefined || version === null) return null;
  // Two projects may give their own kinds the same name.
  const label = config.module === undefined ? kindName : `module+${kind.kit.package.replace('/', '+')}`;
  return installPackage(label, { ...kind.kit, version }, onStatus, own.arch);
}
