import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { send, type Answer } from './https.js';
import { freePort, run, start, until, type Result, type Running } from './processes.js';
import { findProgram } from './programs.js';

export interface ControlPlane {
  port: number;
  /** A scratch folder that goes when the control plane does. */
  folder: string;
  /** The administrator's. */
  kubeconfig: string;
  writeKubeconfig: (token?: string, port?: number) => string;
  api: (method: string, path: string, body?: unknown, contentType?: string) => Promise<Answer>;
  kubectl: (args: readonly string[], input?: string) => Promise<Result>;
  helm: (args: readonly string[], version?: string) => Promise<Result>;
  /** The environment in which Helm and kubectl reach it. */
  env: Record<string, string>;
  /** So far, oldest first. It needs the option `audits`. */
  auditedWrites: () => AuditedWrite[];
  restartApiServer: () => Promise<void>;
  stop: () => Promise<void>;
}

export interface ControlPlaneOptions {
  /** Pods then need their ServiceAccount. No controller runs, so the test has to make each namespace's `default`. */
  admitsServiceAccounts?: boolean;
  /** Keeps an audit log of every request that is not a read. */
  audits?: boolean;
}

/** A request in the audit log. */
export interface AuditedWrite {
  verb: string;
  requestURI: string;
  user: { username: string };
  userAgent?: string;
}

const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['ResponseStarted', 'ResponseComplete'],
  rules: [{ level: 'None', verbs: ['get', 'list', 'watch'] }, { level: 'Metadata' }],
};

/** Starts a real etcd and kube-apiserver on loopback. ClusterIPs are loopback addresses too. */
export async function startControlPlane(
  kubeVersion = process.env.FIELDGATE_KUBE_VERSION,
  extraFlags: readonly string[] = [],
  { admitsServiceAccounts, audits }: ControlPlaneOptions = {},
): Promise<ControlPlane> {
  const apiServerProgram = await findProgram('kube-apiserver', kubeVersion);
  const etcdProgram = await findProgram('etcd');
  const kubectlProgram = await findProgram('kubectl');

  const folder = mkdtempSync(join(tmpdir(), 'fieldgate-'));
  const removeFolder = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  const adminToken = randomUUID();
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  writeFileSync(join(folder, 'sa.key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
  writeFileSync(join(folder, 'tokens.csv'), `${adminToken},admin,admin,system:masters\n`);
  writeFileSync(join(folder, 'audit.json'), JSON.stringify(AUDIT_POLICY));
  const flags = [
    ...(admitsServiceAccounts ? [] : ['--disable-admission-plugins=ServiceAccount']),
    ...(audits
      ? ['--audit-policy-file=audit.json', '--audit-log-path=audit.log', '--audit-log-maxsize=10000']
      : []),
    ...extraFlags,
  ];

  const etcdUrl = `http://127.0.0.1:${await freePort()}`;
  const etcdArgs = [`--listen-client-urls=${etcdUrl}`, `--advertise-client-urls=${etcdUrl}`];
  const etcd = start(etcdProgram, [...etcdArgs, '--listen-peer-urls=http://127.0.0.1:0'], { cwd: folder });
  const port = await freePort();
  const certificate = join(folder, 'certs', 'apiserver.crt');
  const agent = new Agent({ keepAlive: true });

  const api: ControlPlane['api'] = (method, path, body, contentType = 'application/json') => {
    const headers = { authorization: `Bearer ${adminToken}`, 'content-type': contentType };
    return send(
      `https://127.0.0.1:${port}${path}`,
      { method, headers, agent, ca: readFileSync(certificate) },
      body,
    );
  };
  const startApiServer = async (): Promise<Running> => {
    const server = start(apiServerProgram, [...apiServerArgs(etcdUrl, port), ...flags], { cwd: folder });
    const answers = async (path: string): Promise<boolean> => (await api('GET', path)).status === 200;
    await until(
      'kube-apiserver',
      async () => (await answers('/readyz')) && answers('/api/v1/namespaces/default'),
    ).catch(async (cause: unknown) => {
      // They would keep this process alive.
      await Promise.all([server.stop('SIGKILL'), etcd.stop('SIGKILL')]);
      throw new Error(`kube-apiserver did not start: ${server.output.stderr.slice(-2000)}`, { cause });
    });
    return server;
  };
  const writeKubeconfig = (token: string = adminToken, serverPort = port): string => {
    const file = join(folder, `kubeconfig-${randomUUID()}`);
    const cluster = { server: `https://127.0.0.1:${serverPort}`, 'certificate-authority': certificate };
    const content = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'local', cluster }],
      users: [{ name: 'local', user: { token } }],
      contexts: [{ name: 'local', context: { cluster: 'local', user: 'local' } }],
      'current-context': 'local',
    };
    writeFileSync(file, JSON.stringify(content), { mode: 0o600 });
    return file;
  };

  const starting = startApiServer();
  process.once('exit', removeFolder);
  let apiServer = await starting;
  const kubeconfig = writeKubeconfig();
  const env = {
    KUBECONFIG: kubeconfig,
    KUBECACHEDIR: join(folder, 'cache'),
    HELM_CACHE_HOME: join(folder, 'helm'),
    HELM_CONFIG_HOME: join(folder, 'helm'),
    HELM_DATA_HOME: join(folder, 'helm'),
  };
  return {
    port,
    folder,
    kubeconfig,
    writeKubeconfig,
    api,
    kubectl: (args, input) => run(kubectlProgram, args, { env, input }),
    helm: async (args, version) => run(await findProgram('helm', version), args, { env }),
    env,
    auditedWrites: () =>
      readFileSync(join(folder, 'audit.log'), 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line) as AuditedWrite),
    restartApiServer: async () => {
      await apiServer.stop('SIGKILL');
      apiServer = await startApiServer();
    },
    stop: async () => {
      agent.destroy();
      await Promise.all([apiServer.stop('SIGKILL'), etcd.stop('SIGKILL')]);
      process.off('exit', removeFolder);
      removeFolder();
    },
  };
}

function apiServerArgs(etcdUrl: string, port: number): string[] {
  return [
    `--etcd-servers=${etcdUrl}`,
    `--secure-port=${port}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    '--cert-dir=certs',
    '--token-auth-file=tokens.csv',
    '--authorization-mode=RBAC',
    '--service-account-key-file=sa.key',
    '--service-account-signing-key-file=sa.key',
    '--service-account-issuer=https://kubernetes.default.svc',
    '--service-cluster-ip-range=127.44.0.0/16',
    '--allow-privileged',
  ];
}
