export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;

const formats = new Map();

/** How many milliseconds the zone's clocks are ahead of UTC at that instant. */
export function offsetAt(zone, instant) {
  if (!formats.has(zone)) formats.set(zone, new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' }));
  const [, sign, hours = 0, minutes = 0] = /GMT(?:([+-])(\d\d):(\d\d))?/.exec(formats.get(zone).format(instant));
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE;
}

/** The day that the zone's calendar shows at that instant. */
export function localDate(zone, instant) {
  return new Date(instant.getTime() + offsetAt(zone, instant)).toISOString().slice(0, 10);
}
