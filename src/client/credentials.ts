import { readFileSync } from 'node:fs';
import { Agent as HttpAgent, type OutgoingHttpHeaders } from 'node:http';
import { Agent as HttpsAgent, type RequestOptions } from 'node:https';
import { createSecureContext } from 'node:tls';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { isObject, stringAt, stringsAt, type Json, type JsonObject } from '../manifest/json.js';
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

export function credentialsOf(context: KubeContext): Credentials {
  const { server, cluster } = context;
  const isPlain = server.protocol === 'http:';
  const isInsecure = cluster['insecure-skip-tls-verify'] === true;
  const user = isPlain && !isInsecure ? {} : context.user;
  const usesPlugin = isObject(user.exec) && !OWN_CREDENTIALS.some((field) => stringAt(user, field));
  const plugin = usesPlugin ? execPlugin(context) : undefined;
  const [username, groups] = [stringAt(user, 'username'), stringsAt(user, 'as-groups')];
  const [asUser, asUid] = [stringAt(user, 'as'), stringAt(user, 'as-uid')];
  const proxy = stringAt(cluster, 'proxy-url') ?? proxyFor(server, process.env);
  const agent = new (isPlain ? HttpAgent : HttpsAgent)({
    keepAlive: true,
    timeout: IDLE_MS,
    proxyEnv: { HTTP_PROXY: proxy, HTTPS_PROXY: proxy },
  });
  const needsClientNode = isObject(user['auth-provider']) || (proxy !== undefined && !/^https?:/.test(proxy));
  const clientNode = needsClientNode ? loadClientNode(server, proxy, user['auth-provider']) : undefined;
  // Making one takes most of the time of a new connection.
  const secureContextOf = memoise(
    ({ ca, cert, key }: RequestOptions) => createSecureContext({ ca, cert, key }),
    ({ ca, cert }) => [ca, cert].map(String).join(),
  );

  return {
    sign: async (options) => {
      const {
        token = tokenOf(user),
        cert = pemOf(user, 'client-certificate'),
        key = pemOf(user, 'client-key'),
      } = (await plugin?.credential()) ?? {};
      const tls = { ca: pemOf(cluster, 'certificate-authority'), cert, key };
      const signed = {
        ...options,
        ...tls,
        secureContext: secureContextOf(tls),
        servername: stringAt(cluster, 'tls-server-name'),
        ...(isInsecure && { rejectUnauthorized: false }),
        agent,
        auth: username && `${username}:${stringAt(user, 'password') ?? ''}`,
        headers: {
          ...options.headers,
          ...(token && { authorization: `Bearer ${token}` }),
          ...(asUser && { 'impersonate-user': asUser }),
          ...(asUid && { 'impersonate-uid': asUid }),
          ...(groups.length > 0 && { 'impersonate-group': groups }),
        },
      };
      await (await clientNode)?.applyToHTTPSOptions(signed);
      return signed;
    },
    forget: () => plugin?.forget(),
  };
}

/** client-node supplies SOCKS proxies and the `oidc` auth provider. It takes 25 MiB, so it is loaded only for those. */
async function loadClientNode(
  server: URL,
  proxyUrl: string | undefined,
  authProvider: Json | undefined,
): Promise<KubeConfig> {
  const config = new (await import('@kubernetes/client-node/dist/config.js')).KubeConfig();
  config.loadFromClusterAndUser(
    { name: 'it', server: server.href, proxyUrl, skipTLSVerify: server.protocol === 'http:' },
    { name: 'it', authProvider },
  );
  return config;
}

/** A kubeconfig gives a certificate or a key either inline or as a file. */
function pemOf(fields: JsonObject, name: string): string | undefined {
  const [data, file] = [stringAt(fields, `${name}-data`), stringAt(fields, name)];
  return data === undefined ? file && readFileSync(file, 'utf8') : Buffer.from(data, 'base64').toString();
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
