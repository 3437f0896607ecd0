// The functions that Kubernetes adds to CEL for its own kinds of value.
import { fail, Opaque, type Functions, type Runtime } from '../../cel/values.js';
import { contains, isMapped, masked, parseAddress, parseNetwork, type IpRange } from '../syntax/ip.js';
import { formatFunctions } from './cel-formats.js';
import { QUANTITIES } from './cel-quantities.js';
import { VERSIONS } from './cel-versions.js';
import { escapedPath, isRequestUri, parseUrl, queryOf, splitHost, type Url } from './url.js';

const STEPS_PER_ADDRESS = 100;

export function kubernetesFunctions(): Functions {
  return { ...URLS, ...ADDRESSES, ...QUANTITIES, ...VERSIONS, ...formatFunctions() };
}

const URLS: Functions = {
  'isURL(string)': isRequestUri,
  'url(string)': (text: string, { budget }: Runtime) => {
    budget.spend(50 + text.length);
    return new Opaque('url', parseUrl(text) ?? fail());
  },
  'getScheme(url)': ({ content }: Opaque<Url>) => content.scheme,
  'getHost(url)': ({ content }: Opaque<Url>) => content.host,
  'getHostname(url)': ofUrl((url) => splitHost(url).hostname),
  'getPort(url)': ofUrl((url) => splitHost(url).port),
  'getEscapedPath(url)': ofUrl(escapedPath),
  'getQuery(url)': ofUrl(queryOf),
};

function ofUrl<Part>(read: (url: Url) => Part): (url: Opaque<Url>, runtime: Runtime) => Part {
  return ({ content }, { budget }) => {
    budget.spend(20 + 4 * (content.host.length + content.path.length + content.query.length));
    return read(content);
  };
}

type Ip = Opaque<IpRange>;

const ADDRESSES: Functions = {
  'isIP(string)': (text: string, runtime: Runtime) => read(parseAddress, text, runtime) !== undefined,
  'isCIDR(string)': (text: string, runtime: Runtime) => read(parseNetwork, text, runtime) !== undefined,
  'ip(string)': (text: string, runtime: Runtime) => ip(read(parseAddress, text, runtime) ?? fail()),
  'cidr(string)': (text: string, runtime: Runtime) => cidr(read(parseNetwork, text, runtime) ?? fail()),
  'ip.isCanonical(string)': (text: string, runtime: Runtime) =>
    (read(parseAddress, text, runtime) ?? fail()).text === text,
  'string(ip)': ({ identity }: Ip) => String(identity),
  'string(cidr)': ({ identity }: Ip) => String(identity),
  'family(ip)': ({ content }: Ip) => (content.width === 32 ? 4n : 6n),
  'isUnspecified(ip)': ({ content }: Ip) => content.bits === 0n,
  'isLoopback(ip)': ({ content }: Ip) => isLoopback(content),
  'isLinkLocalUnicast(ip)': ({ content }: Ip) => isLinkLocal(content),
  'isLinkLocalMulticast(ip)': ({ content }: Ip) => /^(224\.0\.0\.|ff.2:)/.test(content.text),
  'isGlobalUnicast(ip)': ({ content }: Ip) =>
    content.bits !== 0n &&
    !isLoopback(content) &&
    !isLinkLocal(content) &&
    !/^(2(2[4-9]|3\d)\.|ff\w\w:|255\.255\.255\.255$)/.test(content.text),
  'ip(cidr)': ({ content }: Ip) => ip({ ...content, prefix: content.width }),
  'prefixLength(cidr)': ({ content }: Ip) => BigInt(content.prefix),
  'masked(cidr)': ({ content }: Ip, { budget }: Runtime) => {
    budget.spend(STEPS_PER_ADDRESS);
    return cidr(masked(content));
  },
  'containsIP(cidr,ip)': (network: Ip, part: Ip) => contains(network.content, part.content),
  'containsCIDR(cidr,cidr)': (network: Ip, part: Ip) => contains(network.content, part.content),
  'containsIP(cidr,string)': (network: Ip, text: string, runtime: Runtime) =>
    contains(network.content, read(parseAddress, text, runtime) ?? fail()),
  'containsCIDR(cidr,string)': (network: Ip, text: string, runtime: Runtime) =>
    contains(network.content, read(parseNetwork, text, runtime) ?? fail()),
};

// CEL refuses an IPv4 address that is written as an IPv6 one.
function read(parse: typeof parseAddress, text: string, { budget }: Runtime): IpRange | undefined {
  budget.spend(STEPS_PER_ADDRESS);
  const address = parse(text);
  return address && isMapped(address) ? undefined : address;
}

function ip(address: IpRange): Ip {
  return new Opaque('ip', address, address.text);
}

function cidr(address: IpRange): Ip {
  return new Opaque('cidr', address, `${address.text}/${address.prefix}`);
}

function isLoopback({ text }: IpRange): boolean {
  return text.startsWith('127.') || text === '::1';
}

function isLinkLocal({ text }: IpRange): boolean {
  return /^(169\.254\.|fe[89ab]\w:)/.test(text);
}
