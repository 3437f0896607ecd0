import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { arrayAt, parseJson, stringAt, stringsAt, valueAt, type Json } from '../manifest/json.js';
import { UnavailableError } from '../schema/kind.js';
import type { KubeContext } from './kubeconfig.js';

export interface Credential {
  token?: string;
  cert?: string;
  key?: string;
}

export interface ExecPlugin {
  credential: () => Promise<Credential>;
  forget: () => void;
}

const CLUSTER_FIELDS = ['server', 'tls-server-name', 'insecure-skip-tls-verify', 'proxy-url'];

/**
 * Runs the user's credential plugin, once for as long as its answer is good. client-node runs it without
 * KUBERNETES_EXEC_INFO, hides its prompts, and runs it again for every request unless the answer expires.
 */
export function execPlugin(context: KubeContext): ExecPlugin {
  let answer: Promise<Credential> | undefined;
  let expiresAt = NaN;
  const ask = async (): Promise<Credential> => {
    expiresAt = NaN;
    try {
      const status = await runPlugin(context);
      expiresAt = Date.parse(stringAt(status, 'expirationTimestamp') ?? '');
      return {
        token: stringAt(status, 'token'),
        cert: stringAt(status, 'clientCertificateData'),
        key: stringAt(status, 'clientKeyData'),
      };
    } catch (error) {
      answer = undefined;
      throw error;
    }
  };
  return {
    credential: () => (answer === undefined || Date.now() >= expiresAt ? (answer = ask()) : answer),
    forget: () => (answer = undefined),
  };
}

async function runPlugin({ user: { exec }, cluster }: KubeContext): Promise<Json> {
  const command = stringAt(exec, 'command') ?? '';
  const interactive = isatty(0) && stringAt(exec, 'interactiveMode') !== 'Never';
  const spec = {
    cluster: valueAt(exec, 'provideClusterInfo') === true ? clusterInfo(cluster) : undefined,
    interactive,
  };
  const env = { ...process.env };
  for (const entry of arrayAt(exec, 'env'))
    env[stringAt(entry, 'name') ?? ''] = stringAt(entry, 'value') ?? '';
  const apiVersion = stringAt(exec, 'apiVersion');
  env.KUBERNETES_EXEC_INFO = JSON.stringify({ kind: 'ExecCredential', apiVersion, spec });

  const failure = (cause: string): Error =>
    new UnavailableError(`the kubeconfig's credential plugin ${command} ${cause}`);
  const child = spawn(command, stringsAt(exec, 'args'), {
    env,
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error: unknown) => {
    throw failure(`cannot be run: ${stringAt(error, 'code') ?? ''}`);
  });
  if (child.exitCode !== 0) throw failure('failed');
  const status = valueAt(parseJson(output), 'status');
  if (status === undefined) throw failure('gave no credential');
  return status;
}

function clusterInfo(cluster: KubeContext['cluster']): object {
  const file = stringAt(cluster, 'certificate-authority');
  const extension = arrayAt(cluster, 'extensions').find(
    (entry) => stringAt(entry, 'name') === 'client.authentication.k8s.io/exec',
  );
  return {
    ...Object.fromEntries(CLUSTER_FIELDS.map((field) => [field, cluster[field]])),
    'certificate-authority-data':
      file === undefined ? cluster['certificate-authority-data'] : readFileSync(file, 'base64'),
    config: valueAt(extension, 'extension') ?? null,
  };
}
