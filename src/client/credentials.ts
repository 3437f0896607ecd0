import { readFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import { Agent, type RequestOptions } from 'node:https';
import { createSecureContext } from 'node:tls';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { isObject, stringAt, stringsAt, type JsonObject } from '../manifest/json.js';
import { memoise } from '../manifest/memoise.js';
import { UnavailableError } from '../schema/kind.js';
import { execPlugin } from './exec-plugin.js';
import type { KubeContext } from './kubeconfig.js';
import { proxyFor } from './proxy.js';

export interface Credentials {
  /** Adds who is asking, and the way there. */
  sign: (
    options: Omit<RequestOptions, 'headers'> & { headers: OutgoingHttpHeaders },
  ) => Promise<RequestOptions>;
  /** For when the server has refused them. */
  forget: () => void;
}

const OWN_CREDENTIALS = ['token', 'tokenFile', 'username', 'client-certificate', 'client-certificate-data'];

// Long enough for the reads of one review to share connections. One that is kept for longer may have died unseen.
const IDLE_MS = 1000;

/** client-node supplies TLS, proxies and the auth providers. */
export function credentialsOf(context: KubeContext): Credentials {
  const { server } = context;
  const isPlain = server.protocol === 'http:';
  const user = isPlain && context.cluster['insecure-skip-tls-verify'] !== true ? {} : context.user;
  const proxy = stringAt(context.cluster, 'proxy-url') ?? proxyFor(server, process.env);
  const cluster = {
    ...context.cluster,
    server: server.href,
    'proxy-url': proxy,
    ...(isPlain && { 'insecure-skip-tls-verify': true }),
  };
  const config = new KubeConfig();
  config.loadFromString(
    JSON.stringify({
      clusters: [{ name: 'it', cluster }],
      users: [{ name: 'it', user: { ...user, exec: undefined, token: undefined, 'token-file': undefined } }],
      contexts: [{ name: 'it', context: { cluster: 'it', user: 'it' } }],
      'current-context': 'it',
    }),
  );
  const usesPlugin = isObject(user.exec) && !OWN_CREDENTIALS.some((field) => stringAt(user, field));
  const plugin = usesPlugin ? execPlugin(context) : undefined;
  const [uid, groups] = [stringAt(user, 'as-uid'), stringsAt(user, 'as-groups')];
  const isDirect = !isPlain && proxy === undefined;
  const agent = isDirect ? new Agent({ keepAlive: true, timeout: IDLE_MS }) : undefined;
  // Making one takes most of the time of a new connection.
  const secureContextOf = memoise(
    ({ ca, cert, key }: RequestOptions) => createSecureContext({ ca, cert, key }),
    ({ ca, cert }) => [ca, cert].map(String).join(),
  );

  return {
    sign: async (options) => {
      const { token = tokenOf(user), cert, key } = (await plugin?.credential()) ?? {};
      const headers = { ...options.headers };
      if (token !== undefined) headers.authorization = `Bearer ${token}`;
      if (uid !== undefined) headers['impersonate-uid'] = uid;
      if (groups.length > 0) headers['impersonate-group'] = groups;
      const signed = { ...options, headers, cert, key };
      await config.applyToHTTPSOptions(signed);
      return agent === undefined ? signed : { ...signed, agent, secureContext: secureContextOf(signed) };
    },
    forget: () => plugin?.forget(),
  };
}

// The file is read for each request, since the kubelet rotates it.
function tokenOf(user: JsonObject): string | undefined {
  const token = stringAt(user, 'token');
  const file = stringAt(user, 'tokenFile') ?? stringAt(user, 'token-file');
  try {
    return file === undefined ? token : readFileSync(file, 'utf8').trim();
  } catch (error) {
    if (token !== undefined) return token;
    throw new UnavailableError(`cannot read the token in ${file ?? ''}: ${stringAt(error, 'code') ?? ''}`);
  }
}
