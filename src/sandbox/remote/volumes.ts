// Mounts, as volumes of a daemon that cannot see this machine's files.
// A volume cannot be renamed or relabelled. So each upload fills one of its own, and then creates an empty marker,
// named by the digest, that points at it. The daemon keeps the first marker of a name, so of two uploads one wins,
// and a volume that was left half full is never used.
import type Docker from 'dockerode';
import { z } from 'zod';
import { HostError, messageOf } from '../../common/errors.js';
import { Once } from '../../common/once.js';
import { newResourceName } from '../../common/ownership.js';
import { clip } from '../../common/text.js';
import { MiB, formatSize } from '../../common/units.js';
import { SANDBOX_LABEL, removeContainer, statusOf } from '../daemon.js';
import type { Image, LaunchSpec, Mount } from '../engine.js';
import { type VolumeContents, SINGLE_FILE, readContents } from './contents.js';

/** Both a filled volume and its marker have this label. Its value is the digest. */
const FILES_LABEL = 'trialbox.files';
const POINTER_LABEL = 'trialbox.volume';
const KEPT_MS = 14 * 86_400_000;
const ANNOUNCED_BYTES = MiB;

const volumeSchema = z.object({
  Name: z.string(),
  Mountpoint: z.string(),
  CreatedAt: z.string().default(''),
  Labels: z.record(z.string(), z.string()).nullish(),
});
type Volume = z.output<typeof volumeSchema>;

interface Stored {
  volume: Volume;
  isFile: boolean;
}

type Placed = Stored & { mount: Mount };

export interface SentMounts {
  settings: Docker.MountSettings[];
  /**
   * Call it once the container is created. Docker makes an empty volume where one is missing, and tests would then
   * fail for no fault of the agent's.
   */
  assertWhole(): Promise<void>;
}

const keyOf = ({ source, unused }: Mount): string => JSON.stringify([source, unused]);
const markerName = (digest: string): string => `trialbox-files-${digest}`;

function volumeMount(name: string, target: string, ReadOnly: boolean): Docker.MountSettings {
  // Docker would fill an empty volume with what the image has at that place.
  const VolumeOptions = { NoCopy: true } as Docker.MountSettings['VolumeOptions'];
  return { Type: 'volume', Source: name, Target: target, ReadOnly, VolumeOptions };
}

function settingsOf({ volume, isFile, mount: { target } }: Placed): Docker.MountSettings {
  if (!isFile) return volumeMount(volume.Name, target, true);
  return { Type: 'bind', Source: `${volume.Mountpoint}/${SINGLE_FILE}`, Target: target, ReadOnly: true };
}

export class Volumes {
  private readonly stored = new Once<Stored>();
  private readonly byDigest = new Once<Volume>();
  /** What this process gave up, and a daemon that was out of reach could not remove. */
  readonly abandoned = new Set<string>();

  constructor(
    private readonly api: Docker,
    private readonly host: string,
  ) {}

  /** Afterwards the daemon has them all, even if someone has removed some since the last time. */
  async send({ mounts, image, onStatus }: LaunchSpec): Promise<SentMounts> {
    const store = async (mount: Mount): Promise<Stored> => {
      const contents = await readContents(mount);
      const volume = await this.byDigest.of(contents.digest, async () => {
        const found = await this.find(contents.digest);
        if (found) return found;
        if (contents.bytes >= ANNOUNCED_BYTES)
          onStatus?.(`Sending ${formatSize(contents.bytes)} for ${mount.target} to ${this.host} (once)`);
        return this.upload(contents, image);
      });
      return { volume, isFile: contents.isFile };
    };
    const storeAll = async (): Promise<Placed[]> => {
      const each = mounts.map(async (mount) => ({
        ...(await this.stored.of(keyOf(mount), () => store(mount))),
        mount,
      }));
      // All are waited for, so that no upload outlives another's failure.
      await Promise.allSettled(each);
      return Promise.all(each);
    };
    const known = await storeAll();
    const placed = (await this.allExist(known)) ? known : await storeAll();
    return {
      settings: placed.map(settingsOf),
      assertWhole: async () => {
        if (!(await this.allExist(placed))) throw new Error(`a volume that it needs was removed from ${this.host}`);
      },
    };
  }

  /** Removes what is old, and what no marker points at and nobody is still filling. The daemon keeps what is in use. */
  async reap(isLeftover: (name: string) => boolean): Promise<void> {
    const all = await this.list({});
    const isOld = ({ CreatedAt }: Volume): boolean => Date.now() - Date.parse(CreatedAt) > KEPT_MS;
    const pointedAt = new Set(all.map(({ Labels }) => Labels?.[POINTER_LABEL]));
    const isOrphan = ({ Name }: Volume): boolean => !pointedAt.has(Name) && isLeftover(Name);
    const inUse = new Set((await Promise.allSettled(this.byDigest.values())).flatMap(namesOf));
    const unwanted = all.filter((one) => isOld(one) || isOrphan(one)).map(({ Name }) => Name);
    for (const name of [...unwanted, ...this.abandoned]) if (!inUse.has(name)) await this.remove(name);
  }

  private async list(filters: { name?: string[] }): Promise<Volume[]> {
    const answer = await this.api.listVolumes({ filters: { ...filters, label: [FILES_LABEL] } });
    return z.object({ Volumes: z.array(volumeSchema).nullable() }).parse(answer).Volumes ?? [];
  }

  /** If one is missing, every known volume is forgotten, so that the next `send` looks them up again. */
  private async allExist(stored: readonly Stored[]): Promise<boolean> {
    const names = stored.map(({ volume }) => volume.Name);
    const present = names.length === 0 ? [] : await this.list({ name: names });
    const lost = names.filter((name) => !present.some(({ Name }) => Name === name));
    for (const name of lost) this.abandoned.add(name);
    if (lost.length > 0) for (const known of [this.stored, this.byDigest]) known.clear();
    return lost.length === 0;
  }

  private async remove(name: string): Promise<void> {
    await this.api
      .getVolume(name)
      .remove()
      .catch((error: unknown) => {
        if (![404, 409].includes(statusOf(error) ?? 0)) throw error;
      });
  }

  private async find(digest: string): Promise<Volume | undefined> {
    const [marker] = await this.list({ name: [markerName(digest)] });
    if (marker === undefined) return undefined;
    const [volume] = await this.list({ name: [marker.Labels?.[POINTER_LABEL] ?? '-'] });
    if (volume?.Labels?.[FILES_LABEL] === digest) return volume;
    await this.remove(marker.Name);
    return undefined;
  }

  private async upload(contents: VolumeContents, image: Image): Promise<Volume> {
    const { digest } = contents;
    const name = newResourceName();
    const label = { [FILES_LABEL]: digest };
    try {
      await this.api.createVolume({ Name: name, Labels: label });
      // Files reach a volume only through a container. This one is never started. Its mount has a random path, so no
      // image can have put anything there.
      const container = await this.api.createContainer({
        name,
        Image: image.id,
        Entrypoint: ['/bin/sh'],
        Labels: { [SANDBOX_LABEL]: name },
        NetworkDisabled: true,
        HostConfig: { NetworkMode: 'none', Mounts: [volumeMount(name, `/${name}`, false)] },
      });
      // Docker refuses a link that leads out of the folder that it unpacks into, as a workspace's packages do.
      await container.putArchive(contents.archive(name), { path: '/' }).finally(() => removeContainer(container));
    } catch (error) {
      this.abandoned.add(name);
      const problem = `Files cannot be sent to ${this.host}: ${clip(messageOf(error).trim(), 300)}`;
      throw new HostError(problem, "Check the connection, and the room on the daemon's disk.");
    }
    await this.api.createVolume({ Name: markerName(digest), Labels: { ...label, [POINTER_LABEL]: name } });
    const winner = await this.find(digest);
    if (winner?.Name !== name) await this.remove(name);
    if (winner === undefined) throw new Error(`a volume was removed from ${this.host} as it was being filled`);
    return winner;
  }
}

function namesOf(result: PromiseSettledResult<Volume>): string[] {
  if (result.status === 'rejected') return [];
  return [result.value.Name, markerName(result.value.Labels?.[FILES_LABEL] ?? '')];
}
