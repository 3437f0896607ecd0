// Durations and timestamps are nanoseconds, which the library's Date cannot hold.
import { int64 } from './operators.js';
import { fail, Opaque, type Functions } from './values.js';

type Time = Opaque<bigint>;

const MILLISECOND = 1_000_000n;
export const SECOND = 1000n * MILLISECOND;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;

const UNITS: Record<string, bigint> = {
  ns: 1n,
  us: 1000n,
  µs: 1000n,
  μs: 1000n,
  ms: MILLISECOND,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
};

export const duration = (nanos: bigint): Time => new Opaque('duration', int64(nanos), nanos);
export const timestamp = (nanos: bigint): Time => new Opaque('timestamp', nanos, nanos);

/** As Go's time.ParseDuration. */
export function parseDuration(text: string): bigint | undefined {
  const unsigned = text.replace(/^[-+]/, '');
  if (unsigned === '0') return 0n;
  let [total, length] = [0n, 0];
  const parts = unsigned.matchAll(/(?=\.?\d)0*(\d{0,19})(?:\.(\d{0,18})\d*)?([nuµμm]s|[smh])/gy);
  for (const [part, whole = '', fraction = '', unit = ''] of parts) {
    total += (BigInt(whole + fraction) * (UNITS[unit] as bigint)) / 10n ** BigInt(fraction.length);
    length += part.length;
  }
  if (text.startsWith('-')) total = -total;
  return length > 0 && length === unsigned.length && BigInt.asIntN(64, total) === total ? total : undefined;
}

/** `2006-01-02`, as the start of that day. */
export function parseDate(text: string): bigint | undefined {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  if (Number.isNaN(time) || !new Date(time).toISOString().startsWith(text)) return undefined;
  return BigInt(time) * MILLISECOND;
}

/** RFC 3339, as Go's time.Parse reads it. */
export function parseTimestamp(text: string): bigint | undefined {
  const parts = /^(.{10})T([01]?\d|2[0-3]):([0-5]\d):([0-5]\d)(?:[.,](\d+))?(?:Z|([-+])(\d\d):(\d\d))$/.exec(
    text,
  );
  const [, date = '', hour = '', minute = '', second = '', fraction = '', sign, hours = '', minutes = ''] =
    parts ?? [];
  const day = parseDate(date);
  if (day === undefined) return undefined;
  const offset = (BigInt(hours) * HOUR + BigInt(minutes) * MINUTE) * (sign === '-' ? -1n : 1n);
  const time = BigInt(hour) * HOUR + BigInt(minute) * MINUTE + BigInt(second) * SECOND;
  return day + time + BigInt(fraction.slice(0, 9).padEnd(9, '0')) - offset;
}

function floor({ content }: Time, unit: bigint): bigint {
  return content / unit - (content % unit < 0 ? 1n : 0n);
}

const dateOf = (time: Time): Date => new Date(Number(floor(time, MILLISECOND)));

export const TIME: Functions = {
  'duration(string)': (text: string) => duration(parseDuration(text) ?? fail()),
  'duration(duration)': (time: Time) => time,
  'timestamp(string)': (text: string) => timestamp(parseTimestamp(text) ?? fail()),
  'timestamp(int)': (seconds: bigint) => timestamp(seconds * SECOND),
  'timestamp(timestamp)': (time: Time) => time,
  'int(duration)': (time: Time) => time.content,
  'int(timestamp)': (time: Time) => floor(time, SECOND),
  '+(duration,duration)': (a: Time, b: Time) => duration(a.content + b.content),
  '+(duration,timestamp)': (a: Time, b: Time) => timestamp(a.content + b.content),
  '+(timestamp,duration)': (a: Time, b: Time) => timestamp(a.content + b.content),
  '-(duration,duration)': (a: Time, b: Time) => duration(a.content - b.content),
  '-(timestamp,duration)': (a: Time, b: Time) => timestamp(a.content - b.content),
  '-(timestamp,timestamp)': (a: Time, b: Time) => duration(a.content - b.content),
  'getHours(duration)': (time: Time) => time.content / HOUR,
  'getMinutes(duration)': (time: Time) => time.content / MINUTE,
  'getSeconds(duration)': (time: Time) => time.content / SECOND,
  'getMilliseconds(duration)': (time: Time) => time.content / MILLISECOND,
  'getFullYear(timestamp)': (time: Time) => BigInt(dateOf(time).getUTCFullYear()),
  'getMonth(timestamp)': (time: Time) => BigInt(dateOf(time).getUTCMonth()),
  'getDate(timestamp)': (time: Time) => BigInt(dateOf(time).getUTCDate()),
  'getDayOfMonth(timestamp)': (time: Time) => BigInt(dateOf(time).getUTCDate() - 1),
  'getDayOfWeek(timestamp)': (time: Time) => BigInt(dateOf(time).getUTCDay()),
  'getHours(timestamp)': (time: Time) => BigInt(dateOf(time).getUTCHours()),
  'getMinutes(timestamp)': (time: Time) => BigInt(dateOf(time).getUTCMinutes()),
  'getSeconds(timestamp)': (time: Time) => BigInt(dateOf(time).getUTCSeconds()),
  'getMilliseconds(timestamp)': (time: Time) => BigInt(dateOf(time).getUTCMilliseconds()),
};
