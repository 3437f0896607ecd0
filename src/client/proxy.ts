// Go's rules, which kubectl follows. Node's own reading of NO_PROXY knows no CIDR ranges, and users of Kubernetes
// are told to list their cluster's range there.
import { BlockList, isIP } from 'node:net';
import { UnavailableError } from '../schema/kind.js';

const NEVER_PROXIED = ['127.0.0.0/8', '::1'];

/** The proxy that the environment names for a server. */
export function proxyFor(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string => env[name] || (env[name.toLowerCase()] ?? '');
  const isSecure = server.protocol === 'https:';
  const name = isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxy = variable(name);
  const host = server.hostname.replace(/^\[|\]$/g, '');
  const port = server.port || (isSecure ? '443' : '80');
  const direct = [...NEVER_PROXIED, ...variable('NO_PROXY').toLowerCase().split(',')];
  if (proxy === '' || host === 'localhost' || direct.some((entry) => covers(entry.trim(), host, port)))
    return undefined;
  const url = proxy.includes('://') ? proxy : `http://${proxy}`;
  // It may hold a password, so it is not quoted.
  if (!URL.canParse(url)) throw new UnavailableError(`${name} is not the URL of a proxy`);
  return url;
}

function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, listed = entry, listedPort = port] =
    /^\[(.*)\]:(\d+)$/.exec(entry) ?? /^([^:]*):(\d+)$/.exec(entry) ?? [];
  if (listed === '' || listedPort !== port) return false;
  if (isIP(host) !== 0) return isInRange(host, listed);
  // `.example.com` and `*.example.com` stand for the subdomains alone.
  return /^\*?\./.test(listed) ? host.endsWith(listed.replace('*', '')) : `.${host}`.endsWith(`.${listed}`);
}

function isInRange(address: string, range: string): boolean {
  const [family, length] = isIP(address) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const [, network = '', prefix = length] = /^([^/]*)(?:\/(\d+))?$/.exec(range) ?? [];
  if (isIP(network) !== isIP(address) || Number(prefix) > length) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(prefix), family);
  return list.check(address, family);
}
