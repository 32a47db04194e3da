// Ed25519 signatures in OpenSSH's detached format (PROTOCOL.sshsig), so that `ssh-keygen -Y verify` checks them too.
import { type KeyObject, createHash, createPublicKey, sign, verify } from 'node:crypto';

/** Keeps a signature that the same key made for git or a login from passing for one of ours. */
export const NAMESPACE = 'trialbox';
export const KEY_TYPE = 'ssh-ed25519';

const MAGIC = Buffer.from('SSHSIG');
const HEADER = Buffer.concat([MAGIC, Buffer.from([0, 0, 0, 1])]);
const BEGIN = '-----BEGIN SSH SIGNATURE-----';
const END = '-----END SSH SIGNATURE-----';
const HASH = 'sha512';

/** Each field after its length, as SSH writes strings. */
function pack(...fields: (string | Buffer)[]): Buffer {
  return Buffer.concat(
    fields.flatMap((field) => {
      const length = Buffer.alloc(4);
      length.writeUInt32BE(Buffer.byteLength(field));
      return [length, Buffer.from(field)];
    }),
  );
}

/** Empty unless the bytes are whole fields. */
function unpack(bytes: Buffer): Buffer[] {
  const fields: Buffer[] = [];
  for (let at = 0; at < bytes.length;) {
    const end = at + 4 > bytes.length ? Infinity : at + 4 + bytes.readUInt32BE(at);
    if (end > bytes.length) return [];
    fields.push(bytes.subarray(at + 4, (at = end)));
  }
  return fields;
}

const blobOf = (key: KeyObject): Buffer =>
  pack(KEY_TYPE, Buffer.from(key.export({ format: 'jwk' }).x ?? '', 'base64url'));

/** Null unless the blob is an Ed25519 public key. */
export function keyOfBlob(blob: Buffer): KeyObject | null {
  const [type, point] = unpack(blob);
  if (type?.toString() !== KEY_TYPE || point?.length !== 32) return null;
  return createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x: point.toString('base64url') } });
}

/** As in an id_ed25519.pub. */
export const publicKeyLine = (key: KeyObject): string => `${KEY_TYPE} ${blobOf(key).toString('base64')}`;

/** As `ssh-keygen -l` prints it. */
export const fingerprintOf = (key: KeyObject): string =>
  `SHA256:${createHash('sha256').update(blobOf(key)).digest('base64').replace(/=+$/, '')}`;

const signedBytes = (message: Buffer, hash: string): Buffer =>
  Buffer.concat([MAGIC, pack(NAMESPACE, '', hash, createHash(hash).update(message).digest())]);

export function signMessage(message: Buffer, privateKey: KeyObject): string {
  const signature = pack(KEY_TYPE, sign(null, signedBytes(message, HASH), privateKey));
  const blob = Buffer.concat([HEADER, pack(blobOf(privateKey), NAMESPACE, '', HASH, signature)]);
  return `${BEGIN}\n${blob.toString('base64').replace(/.{1,70}/g, '$&\n')}${END}\n`;
}

/** The key that signed `message`, or null if the signature is not good. Whether to trust that key is up to the caller. */
export function signerOf(message: Buffer, armored: string): KeyObject | null {
  const text = armored.trim();
  if (!text.startsWith(BEGIN) || !text.endsWith(END)) return null;
  const blob = Buffer.from(text.slice(BEGIN.length, -END.length), 'base64');
  if (!blob.subarray(0, HEADER.length).equals(HEADER)) return null;
  const [keyBlob, namespace, , hashName, wrapped] = unpack(blob.subarray(HEADER.length));
  const key = keyBlob && keyOfBlob(keyBlob);
  const hash = String(hashName);
  const [type, signature] = wrapped ? unpack(wrapped) : [];
  const isOurs = String(namespace) === NAMESPACE && String(type) === KEY_TYPE && ['sha256', HASH].includes(hash);
  return isOurs && key && signature && verify(null, signedBytes(message, hash), key, signature) ? key : null;
}
