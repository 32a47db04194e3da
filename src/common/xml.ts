const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** Only the standard entities, so that a document cannot define ones that blow up. */
export function decodeEntities(text: string = ''): string {
  return text.replace(/&(?:(\w{2,4})|#(\d{1,6})|#x([\da-fA-F]{1,5}));/g, (whole, ...groups: (string | undefined)[]) => {
    const [name, decimal, hex = ''] = groups;
    if (name !== undefined) return ENTITIES[name] ?? whole;
    return String.fromCodePoint(decimal === undefined ? parseInt(hex, 16) : Number(decimal));
  });
}
