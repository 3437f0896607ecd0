// Go's net/url, which takes much that the WHATWG parser refuses, and the other way round.

export interface Url {
  scheme: string;
  /** With its port. */
  host: string;
  path: string;
  query: string;
}

const BAD_ESCAPE = /%(?![\da-f]{2})/i;
const BAD_IN_HOST = /[^\w!$&'()*+,;=:[\]<>".~%\u0080-\uffff-]|%(?!25|[89a-f][\da-f])/i;
const BAD_IN_USER = /[^\w.:~!$&'()*+,;=%@-]/;

/** As url.ParseRequestURI: an absolute URL or an absolute path. */
export function isRequestUri(text: string): boolean {
  return parse(text, true) !== undefined;
}

export function parseUrl(text: string): Url | undefined {
  const [rest, fragment] = cut(text, '#');
  return isRequestUri(text) && !BAD_ESCAPE.test(fragment) ? parse(rest, false) : undefined;
}

export function splitHost({ host }: Url): { hostname: string; port: string } {
  const port = /:\d*$/.exec(host)?.[0] ?? '';
  return {
    hostname: host.slice(0, host.length - port.length).replace(/^\[(.*)\]$/s, '$1'),
    port: port.slice(1),
  };
}

export function escapedPath({ path }: Url): string {
  if (!/[^\w.~!$&'()*+,;=:@[\]%/-]/.test(path)) return path;
  return unescaped(path)
    .toString('latin1')
    .replace(/[^\w.~$&+,/:;=@-]/g, (byte) => `%${Buffer.from(byte, 'latin1').toString('hex').toUpperCase()}`);
}

export function queryOf({ query }: Url): Map<string, string[]> {
  const sound = query.split('&').filter((pair) => !pair.includes(';') && !BAD_ESCAPE.test(pair));
  const values = new Map<string, string[]>();
  for (const [key, value] of new URLSearchParams(`&${sound.join('&')}`)) {
    values.getOrInsert(key, []).push(value);
  }
  return values;
}

function parse(text: string, isRequest: boolean): Url | undefined {
  if (/[^ -~\u0080-\uffff]/.test(text)) return undefined;
  if (text === '*') return { scheme: '', host: '', path: text, query: '' };
  const [prefix = '', scheme = ''] = /^([a-z][a-z\d+.-]*):/i.exec(text) ?? [];
  const [rest, query] = cut(text.slice(prefix.length), '?');
  const url = { scheme: scheme.toLowerCase(), host: '', path: rest, query };
  if (!rest.startsWith('/')) return scheme === '' ? undefined : { ...url, path: '' };

  if (rest.startsWith('//') && (scheme !== '' || !(isRequest || rest.startsWith('///')))) {
    const [authority] = cut(rest.slice(2), '/');
    const at = authority.lastIndexOf('@');
    const [user, host] = [authority.slice(0, Math.max(at, 0)), authority.slice(at + 1)];
    const hasSoundPort = host.startsWith('[')
      ? /\](:\d*)?$/.test(host)
      : !host.includes(':') || /:\d*$/.test(host);
    if (!hasSoundPort || BAD_IN_HOST.test(host) || BAD_IN_USER.test(user) || BAD_ESCAPE.test(user))
      return undefined;
    url.host = unescaped(host).toString();
    url.path = rest.slice(2 + authority.length);
  }
  return BAD_ESCAPE.test(url.path) ? undefined : url;
}

function cut(text: string, separator: string): [string, string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at + 1)];
}

function unescaped(text: string): Buffer {
  const bytes = Buffer.from(text).toString('latin1');
  return Buffer.from(
    bytes.replace(/%(..)/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16))),
    'latin1',
  );
}
