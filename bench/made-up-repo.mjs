// Files that look like source to a file system and to zlib. They are the same each time.

const WORDS = 'const let return if await export import value result error path name count options task file'.split(' ');
const FILES_A_FOLDER = 10;
const MEDIAN_LINES = 70;

/** Park and Miller's generator, since Math.random takes no seed. */
function seededRandom() {
  let state = 1;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/**
 * Sizes are log-normal, as in real repos: most files are small, and a few are thousands of lines long.
 * @type {(count: number) => Record<string, string>}
 */
export function madeUpRepo(count) {
  const random = seededRandom();
  const pick = (list) => list[Math.floor(random() * list.length)];
  const normal = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  const line = () => `  ${Array.from({ length: 2 + random() * 10 }, () => pick(WORDS)).join(' ')};\n`;
  const lines = Array.from({ length: 50_000 }, line);
  const file = (_, at) => {
    const digits = [...String(Math.floor(at / FILES_A_FOLDER))];
    const text = Array.from({ length: 1 + MEDIAN_LINES * Math.exp(normal()) }, () => pick(lines)).join('');
    return [`src/${digits.map((digit) => `part${digit}`).join('/')}/file${at}.js`, `// ${at}\n${text}`];
  };
  return Object.fromEntries(Array.from({ length: count }, file));
}
