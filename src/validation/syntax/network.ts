import { isMapped, masked, parseAddress, parseNetwork, withoutLeadingZeros, type IpRange } from './ip.js';
import { isDnsLabel, nameSyntax } from './names.js';
import { advice, between, text, type Syntax } from './syntax.js';

/** 4 or 6, as it is written, or 0 for what is no address. */
export function ipFamily(value: string): number {
  const address = parseAddress(withoutLeadingZeros(value));
  if (address === undefined) return 0;
  return address.width === 32 ? 4 : 6;
}

export const parseCidr = (value: string): IpRange | undefined => parseNetwork(withoutLeadingZeros(value));

/** Accepts what is no address at all, which the lenient syntax reports. */
const strictAddress = text(
  'have no leading zeros, and not be an IPv4 address in the form of an IPv6 one',
  (value) => {
    const address = parseAddress(value);
    return address === undefined ? ipFamily(value) === 0 : !isMapped(address);
  },
);

const strictCidr = text(
  'have no bits set past its prefix and no leading zeros, and not be an IPv4 range in the form of an IPv6 one',
  (value) => {
    const range = parseNetwork(value.trim());
    if (range === undefined) return parseCidr(value.trim()) === undefined;
    return !isMapped(range) && masked(range).bits === range.bits;
  },
);

export const ipAddress: Syntax = {
  ...text('be an IP address', (value) => ipFamily(value) !== 0),
  strict: strictAddress,
};

export const routableIp: Syntax = {
  ...text(
    'be an IP address, and not an unspecified, loopback or link-local one',
    (value) =>
      ipFamily(value) !== 0 && !/^(0\.0\.0\.0$|127\.|169\.254\.|224\.0\.0\.|::1?$|fe80:)/i.test(value),
  ),
  strict: strictAddress,
};

export const cidr: Syntax = {
  ...text(
    'be an IP range such as "10.0.0.0/8"',
    (value) => parseCidr(value) !== undefined,
    (value) => (ipFamily(value) === 4 ? advice('add "/32" for one address') : undefined),
  ),
  strict: strictCidr,
};

export const portNumber = between(1, 65535);

export const portName = nameSyntax(
  'be at most 15 characters of a-z, 0-9 and single inner "-", with at least one letter',
  (value) => value.length <= 15 && isDnsLabel(value) && /[a-z]/.test(value) && !value.includes('--'),
);

export const portNumberOrName: Syntax = {
  demand: 'be a number between 1 and 65535, or a port name of at most 15 characters of a-z, 0-9 and "-"',
  accepts: (value) => portNumber.accepts(value) && portName.accepts(value),
  cure: (value) =>
    typeof value === 'string' && /^\d+$/.test(value) ? advice('remove the quotes') : portName.cure?.(value),
};
