/** An IP address and the length of a prefix. A single address has a prefix of all its bits. */
export interface IpRange {
  /** In the canonical form. */
  text: string;
  width: 32 | 128;
  bits: bigint;
  prefix: number;
}

const IPV4 = /^((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(\.(?!$)|$)){4}$/;

/** As Go's netip, which takes no leading zeros. A zone is refused too. */
export function parseAddress(text: string): IpRange | undefined {
  if (IPV4.test(text))
    return addressOf(
      text.split('.').reduce((bits, part) => (bits << 8n) + BigInt(part), 0n),
      32,
    );
  const groups = compressed(text)
    ?.split('::')
    .map((half) => half.split(':').filter(Boolean));
  if (groups === undefined) return undefined;
  const [head = [], tail = []] = groups;
  const all = [...head, ...Array<string>(8 - head.length - tail.length).fill(''), ...tail];
  return addressOf(BigInt(`0x${all.map((group) => group.padStart(4, '0')).join('')}`), 128);
}

export function parseNetwork(text: string): IpRange | undefined {
  const [, host = '', prefix] = /^([^/]*)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  const address = parseAddress(host);
  return address && Number(prefix) <= address.width ? { ...address, prefix: Number(prefix) } : undefined;
}

/** For the older fields and formats, in which Kubernetes still reads a number with leading zeros. */
export function withoutLeadingZeros(text: string): string {
  return text.replace(/(^|[.:/])0+(?=[\da-f])/gi, '$1');
}

/** Whether it is an IPv4 address that is written as an IPv6 one. */
export function isMapped({ width, bits }: IpRange): boolean {
  return width === 128 && bits >> 32n === 0xffffn;
}

export function masked({ bits, width, prefix }: IpRange): IpRange {
  const rest = BigInt(width - prefix);
  return { ...addressOf((bits >> rest) << rest, width), prefix };
}

export function contains(network: IpRange, part: IpRange): boolean {
  const rest = BigInt(network.width - network.prefix);
  return (
    network.width === part.width &&
    network.prefix <= part.prefix &&
    network.bits >> rest === part.bits >> rest
  );
}

function addressOf(bits: bigint, width: 32 | 128): IpRange {
  const digits = bits.toString(16).padStart(width / 4, '0');
  const text =
    width === 32 ? Buffer.from(digits, 'hex').join('.') : compressed(digits.replace(/.{4}(?!$)/g, '$&:'));
  return { text: text as string, width, bits, prefix: width };
}

function compressed(ipv6: string): string | undefined {
  const url = `x://[${ipv6}]`;
  return /^[\da-f:.]{2,45}$/i.test(ipv6) && URL.canParse(url)
    ? new URL(url).hostname.slice(1, -1)
    : undefined;
}
