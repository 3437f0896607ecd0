import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { delimiter, dirname, join, resolve, sep } from 'node:path';
import { arrayAt, isObject, stringAt, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { parseYaml } from '../manifest/yaml.js';
import { UnavailableError } from '../schema/kind.js';

/** A context's cluster and user, with the fields of a kubeconfig and absolute paths. */
export interface KubeContext {
  name: string;
  server: URL;
  /** Where an object goes that names none. */
  namespace: string;
  cluster: JsonObject;
  user: JsonObject;
}

/** What kubectl's and Helm's flags put in place of a context's own settings. An empty value overrides nothing. */
export interface Overrides {
  server?: string;
  caFile?: string;
  insecure?: boolean;
  tlsServerName?: string;
  token?: string;
  asUser?: string;
  asGroups?: string[];
}

interface KubeconfigFile {
  file: string;
  content: Json | undefined;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const FILE_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile', 'token-file'];

export function loadContext(
  kubeconfig: string | undefined,
  context: string | undefined,
  overrides: Overrides = {},
): KubeContext {
  const chosen =
    chooseContext(kubeconfig, context) ??
    (overrides.server ? { name: 'none', namespace: 'default', cluster: {}, user: {} } : undefined);
  if (chosen === undefined)
    throw new UnavailableError('no cluster: found no kubeconfig with a current context');
  const { name } = chosen;
  const cluster = { ...chosen.cluster, ...clusterFields(overrides) };
  const server = URL.parse(stringAt(cluster, 'server') ?? '');
  if (server === null || !/^https?:$/.test(server.protocol))
    throw new UnavailableError(`context ${name} of the kubeconfig has no cluster with the URL of a server`);
  return { ...chosen, server, cluster, user: { ...chosen.user, ...userFields(overrides) } };
}

// As in kubectl, an override also takes away the settings that went with what it replaces.
function clusterFields({ server, caFile, insecure = false, tlsServerName = '' }: Overrides): JsonObject {
  return {
    ...(server && { server }),
    ...((server || tlsServerName) && { 'tls-server-name': tlsServerName }),
    ...((caFile || insecure) && {
      'certificate-authority': caFile ? resolve(caFile) : '',
      'certificate-authority-data': '',
      'insecure-skip-tls-verify': insecure,
    }),
  };
}

function userFields({ token, asUser, asGroups = [] }: Overrides): JsonObject {
  return {
    ...(token && { token, tokenFile: '', 'token-file': '' }),
    ...(asUser && { as: asUser }),
    ...(asGroups.length > 0 && { 'as-groups': asGroups }),
  };
}

/**
 * Chooses as kubectl does: of several files, the first to give a name or a current context wins.
 * client-node's own loader lets the last win, and fails on a missing file or a repeated name.
 */
function chooseContext(
  kubeconfig: string | undefined,
  context: string | undefined,
): Omit<KubeContext, 'server'> | undefined {
  const { env } = process;
  // `os.homedir()` throws for a container's user that has no entry in /etc/passwd.
  const home = env.HOME ?? env.USERPROFILE;
  const listed = (env.KUBECONFIG || (home ? join(home, '.kube', 'config') : '')).split(delimiter);
  const files = (kubeconfig ? [kubeconfig] : listed.filter((file) => existsSync(file))).map(readKubeconfig);
  const name = context || files.map(({ content }) => stringAt(content, 'current-context')).find(Boolean);
  if (name === undefined) return kubeconfig ? undefined : podContext(env);

  const names = entryOf(files, 'context', name);
  if (names === undefined) throw new UnavailableError(`the kubeconfig has no context ${name}`);
  const cluster = entryOf(files, 'cluster', stringAt(names, 'cluster')) ?? {};
  const namespace = stringAt(names, 'namespace') ?? 'default';
  return { name, namespace, cluster, user: entryOf(files, 'user', stringAt(names, 'user')) ?? {} };
}

function readKubeconfig(file: string): KubeconfigFile {
  try {
    return { file, content: parseYaml(readFileSync(file, 'utf8')).value };
  } catch (error) {
    throw new UnavailableError(`cannot read ${file}: ${stringAt(error, 'code') ?? 'not a valid kubeconfig'}`);
  }
}

function entryOf(
  files: readonly KubeconfigFile[],
  kind: 'context' | 'cluster' | 'user',
  name: string | undefined,
): JsonObject | undefined {
  for (const { file, content } of files) {
    const [entry, other] = arrayAt(content, `${kind}s`).filter((item) => stringAt(item, 'name') === name);
    if (other !== undefined) throw new UnavailableError(`${file} has two ${kind}s named ${name ?? ''}`);
    if (entry === undefined) continue;
    const fields = valueAt(entry, kind);
    return isObject(fields) ? withAbsolutePaths(fields, dirname(file)) : {};
  }
  return undefined;
}

function withAbsolutePaths(fields: JsonObject, folder: string): JsonObject {
  const result = { ...fields };
  for (const field of FILE_FIELDS) {
    const path = stringAt(fields, field);
    if (path !== undefined) result[field] = resolve(folder, path);
  }
  // A bare name is looked for on PATH.
  const command = stringAt(fields, 'exec', 'command');
  if (isObject(fields.exec) && command?.includes(sep))
    result.exec = { ...fields.exec, command: resolve(folder, command) };
  return result;
}

function podContext(env: NodeJS.ProcessEnv): Omit<KubeContext, 'server'> | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const tokenFile = `${SERVICE_ACCOUNT}/token`;
  if (!host || !port || !existsSync(tokenFile)) return undefined;
  const namespaceFile = `${SERVICE_ACCOUNT}/namespace`;
  return {
    name: 'in-cluster',
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : 'default',
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      'certificate-authority': `${SERVICE_ACCOUNT}/ca.crt`,
    },
    user: { tokenFile },
  };
}
