import { GUEST, RELAY_PORT } from '../../guest/protocol.js';
import type { Tools } from '../tools.js';

/** A build ends before the optimizing compiler pays off. Tests get a JVM of their own. */
const MAVEN_OPTS = `-XX:TieredStopAtLevel=1 $MAVEN_OPTS -Dmaven.repo.local=${GUEST.deps}/maven`;
/** Java reads no proxy variable, and takes its home from /etc/passwd. */
const SETUP_OPTIONS = [
  ...['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${RELAY_PORT}`),
  `-Dhttp.nonProxyHosts= -Daether.connector.http.useSystemProperties=true -Duser.home=${GUEST.home}`,
].join(' ');

function integer(value: number, bytes: number): Buffer {
  const buffer = Buffer.alloc(bytes);
  buffer.writeUIntBE(value, 0, bytes);
  return buffer;
}

const sized = (content: Buffer | string, bytes: number): Buffer[] => [
  integer(content.length, bytes),
  Buffer.from(content),
];

/** In the JKS format, since Java reads no PEM file. With no password, it looks for no checksum at the end. */
function trustStoreOf(certificates: readonly string[]): Buffer {
  const [magic, version, trustedEntry, noDate] = [0xfeedfeed, 2, 2, Buffer.alloc(8)];
  const entries = certificates.flatMap((pem, at) => [
    ...[integer(trustedEntry, 4), ...sized(String(at), 2), noDate],
    ...[...sized('X.509', 2), ...sized(Buffer.from(pem.replace(/-----.*?-----/g, ''), 'base64'), 4)],
  ]);
  return Buffer.concat([...[magic, version, certificates.length].map((value) => integer(value, 4)), ...entries]);
}

export const tools: Tools = {
  inSetup: { JAVA_TOOL_OPTIONS: `$JAVA_TOOL_OPTIONS ${SETUP_OPTIONS}`, MAVEN_OPTS },
  homes: [
    { name: 'MAVEN_REPOSITORY', folder: 'maven', offline: { MAVEN_OPTS, MAVEN_ARGS: '--offline' } },
    {
      name: 'GRADLE_USER_HOME',
      folder: 'gradle',
      offline: { GRADLE_USER_HOME: `${GUEST.home}/.gradle`, GRADLE_RO_DEP_CACHE: `${GUEST.deps}/gradle/caches` },
    },
  ],
  trustStore: {
    content: trustStoreOf,
    variables: (file) => ({
      JAVA_TOOL_OPTIONS: `$JAVA_TOOL_OPTIONS -Djavax.net.ssl.trustStore=${file} -Djavax.net.ssl.trustStoreType=JKS`,
    }),
  },
  unremarkable: ['**/{target,build,.gradle}'],
  folders: { litter: ['.gradle'] },
  compiled: ['**/target/{classes,test-classes,maven-status,surefire-reports}', '**/build/{classes/java,test-results}'],
};
