// The string formats of CRDs, as the API server checks them, which is often not as their RFCs say.
import { HOUR, MINUTE, parseDate, parseDuration, SECOND } from '../../cel/time.js';
import { parseAddress } from '../syntax/ip.js';
import { dnsLabel, dnsSubdomain, isDnsLabel, isDnsSubdomain } from '../syntax/names.js';
import { ipFamily, parseCidr } from '../syntax/network.js';
import { isRequestUri } from './url.js';

export interface Format {
  /** Completes "it must". */
  demand: string;
  accepts: (text: string) => boolean;
  /** Matches the texts that are accepted here only because it is not known what the server does with them. */
  unknown?: RegExp;
  /** The first minor version that checks it, if not all do. */
  since?: number;
}

const MAX_NAME_LENGTH = 30;

/** Names, quotes, comments and groups. */
const ELABORATE_EMAIL = /[<"([:]/;

const UNITS: readonly [RegExp, bigint][] = [
  [/^(ns$|nano)/, 1n],
  [/^([uµ]s$|micro)/, 1000n],
  [/^(ms$|milli)/, 1_000_000n],
  [/^(s$|sec)/, SECOND],
  [/^(m$|min)/, MINUTE],
  [/^(hr?$|hour)/, HOUR],
  [/^(d$|day)/, 24n * HOUR],
  [/^(wk?$|week)/, 168n * HOUR],
];

const like = (demand: string, pattern: RegExp): Format => ({ demand, accepts: (text) => pattern.test(text) });

const FORMATS: Record<string, Format> = {
  bsonobjectid: like('be 24 hexadecimal digits', /^[\da-f]{24}$/i),
  byte: {
    demand: 'be base64, on one line',
    accepts: (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text),
  },
  cidr: {
    demand: 'be a network such as 192.0.2.0/24',
    accepts: (text) => parseCidr(text) !== undefined,
  },
  creditcard: { demand: 'be a card number', accepts: isCardNumber },
  date: { demand: 'be a date such as 2006-01-02', accepts: (text) => parseDate(text) !== undefined },
  datetime: { demand: 'be a time such as 2006-01-02T15:04:05Z', accepts: isDateTime },
  duration: {
    demand: 'be a duration such as 1h30m',
    accepts: (text) => parseLooseDuration(text) !== undefined,
  },
  email: { demand: 'be an email address', accepts: isEmail, unknown: ELABORATE_EMAIL },
  hexcolor: like('be a colour such as #FFFFFF', /^#?([\da-f]{3}){1,2}$/i),
  hostname: { demand: 'be a host name', accepts: isHostname },
  ipv4: {
    demand: 'be an IPv4 address',
    accepts: (text) => text.includes('.') && ipFamily(text) !== 0,
  },
  ipv6: { demand: 'be an IPv6 address', accepts: (text) => parseAddress(text)?.width === 128 },
  isbn: { demand: 'be an ISBN', accepts: (text) => isIsbn10(text) || isIsbn13(text) },
  isbn10: { demand: 'be an ISBN-10', accepts: isIsbn10 },
  isbn13: { demand: 'be an ISBN-13', accepts: isIsbn13 },
  k8slongname: { demand: dnsSubdomain.demand, accepts: isDnsSubdomain, since: 35 },
  k8sshortname: { demand: dnsLabel.demand, accepts: isDnsLabel, since: 35 },
  // Only a recent Go takes one without separators.
  mac: { demand: 'be a MAC address', accepts: isMac, unknown: /^\w+$/ },
  rgbcolor: like(
    'be a colour such as rgb(0,0,0)',
    /^rgb\((\s*(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\s*(,(?!$)|\)$)){3}(?<=\))$/,
  ),
  ssn: like('be a social security number', /^\d{3}[- ]\d\d[- ]\d{4}$/),
  uri: { demand: 'be an absolute URL or path', accepts: isRequestUri },
  uuid: like('be a UUID', /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i),
  uuid3: like('be a UUID of version 3', /^[\da-f]{8}-?[\da-f]{4}-?3[\da-f]{3}-?[\da-f]{4}-?[\da-f]{12}$/i),
  uuid4: like(
    'be a UUID of version 4',
    /^[\da-f]{8}-?[\da-f]{4}-?4[\da-f]{3}-?[89ab][\da-f]{3}-?[\da-f]{12}$/i,
  ),
  uuid5: like(
    'be a UUID of version 5',
    /^[\da-f]{8}-?[\da-f]{4}-?5[\da-f]{3}-?[89ab][\da-f]{3}-?[\da-f]{12}$/i,
  ),
};

export function formatNamed(name: string): Format | undefined {
  const key = name.length > MAX_NAME_LENGTH ? '' : name.replaceAll('-', '');
  return Object.hasOwn(FORMATS, key) ? FORMATS[key] : undefined;
}

/** Go's durations, or else any text with a number and a unit in it, such as `3 days`. */
export function parseLooseDuration(text: string): bigint | undefined {
  let total = parseDuration(text);
  if (total !== undefined) return total;
  for (const [, count = '', name = ''] of text.matchAll(/(?<!\d)(\d+)[\t\n\f\r ]*([A-Za-zµ]+)/g)) {
    if (Number(count) > 2 ** 63) return undefined;
    const unit = UNITS.find(([names]) => names.test(name.toLowerCase()))?.[1];
    if (unit !== undefined) total = BigInt.asIntN(64, (total ?? 0n) + BigInt(Number(count)) * unit);
  }
  return total;
}

function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.toLowerCase().split('t', 2);
  const isTime = /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d([^\n]\d+)?(z|[+-]\d\d:\d\d)$/u.test(time);
  return isTime && parseDate(date) !== undefined;
}

function isEmail(text: string): boolean {
  if (ELABORATE_EMAIL.test(text)) return text.includes('@');
  const sides = text.split('@').map((side) => side.trim());
  const isAtom = (part: string): boolean => /^[\w!#$%&'*+/=?^`{|}~\u0080-\uffff-]+$/.test(part);
  return sides.length === 2 && sides.every((side) => side.split('.').every(isAtom));
}

function isHostname(text: string): boolean {
  const labels = text.split('.', 128);
  if (Buffer.byteLength(text) > 255 || labels.some((label) => Buffer.byteLength(label) > 63)) return false;
  if (labels.length === 1) return /^[\d\p{S}\p{L}]-?[\d\p{S}\p{L}]*$/u.test(text);
  return (
    /^\p{L}{2,}$/u.test(labels.pop() ?? '') &&
    labels.every((label) => /^(?!-)[\d\p{S}\p{L}-]+(?<!-)$/u.test(label))
  );
}

function isMac(text: string): boolean {
  const isGrouped =
    /^([\da-f]{2}(([:-]?)[\da-f]{2})(\3[\da-f]{2}){1,18}|[\da-f]{4}(\.[\da-f]{4}){1,9})$/i.test(text);
  return isGrouped && [12, 16, 40].includes(text.replace(/[:.-]/g, '').length);
}

function checksum(digits: string, weigh: (digit: number, index: number) => number): number {
  return Array.from(digits).reduce(
    (sum, digit, index) => sum + weigh(digit === 'X' ? 10 : Number(digit), index),
    0,
  );
}

function isIsbn10(text: string): boolean {
  const digits = text.replace(/[\s-]/g, '');
  return /^\d{9}[\dX]$/.test(digits) && checksum(digits, (digit, index) => digit * (index + 1)) % 11 === 0;
}

function isIsbn13(text: string): boolean {
  const digits = text.replace(/[\s-]/g, '');
  return (
    /^\d{13}$/.test(digits) && checksum(digits, (digit, index) => digit * (index % 2 ? 3 : 1)) % 10 === 0
  );
}

function isCardNumber(text: string): boolean {
  const digits = text.replace(/\D/g, '');
  const issuers =
    /^(4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800|35\d{3})\d{11})$/;
  const luhn = (digit: number, index: number): number =>
    (digits.length - index) % 2 ? digit : 2 * digit - (digit > 4 ? 9 : 0);
  return issuers.test(digits) && checksum(digits, luhn) % 10 === 0;
}
