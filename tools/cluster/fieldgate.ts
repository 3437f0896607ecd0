import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { load, loadAll } from 'js-yaml';
import { LAST_APPLIED } from '../../src/manifest/annotations.js';
import { stringAt, valueAt, type JsonObject } from '../../src/manifest/json.js';
import { createAuthority, createServingPair } from '../../src/tls/certificates.js';
import type { ControlPlane } from './control-plane.js';
import { send, type Answer } from './https.js';
import {
  freePort,
  run,
  start,
  succeed,
  until,
  type Result,
  type RunOptions,
  type Running,
} from './processes.js';

const MAIN = fileURLToPath(new URL('../../dist/main.js', import.meta.url));
export const CHART = fileURLToPath(new URL('../../charts/fieldgate', import.meta.url));

const DOCKERFILE = readFileSync(new URL('../../Dockerfile', import.meta.url), 'utf8');

/** The arguments that make Node run the build as the image does. */
export const AS_IN_IMAGE = [
  ...(JSON.parse(/^ENTRYPOINT (.*)/m.exec(DOCKERFILE)?.[1] ?? '') as string[]).slice(1, -1),
  MAIN,
];

export const IMAGE_ENV = Object.fromEntries(
  [...DOCKERFILE.matchAll(/^ENV (\w+)=(.*)/gm)].map(([, name = '', value]) => [name, value]),
);

export interface Certificate {
  ca: string;
  certFile: string;
  keyFile: string;
}

export interface Server extends Running, Certificate {
  url: string;
  post: (body: unknown, query?: string) => Promise<Answer>;
  /** The `response` to an AdmissionReview. */
  review: (review: object) => Promise<JsonObject>;
}

export function fieldgate(args: readonly string[], options?: RunOptions): Promise<Result> {
  return run(process.execPath, [MAIN, ...args], options);
}

async function writeCertificate(parent: string): Promise<Certificate> {
  const folder = mkdtempSync(join(parent, 'tls-'));
  const authority = await createAuthority();
  const { cert, key } = await createServingPair(authority, ['127.0.0.1']);
  const [certFile, keyFile] = [join(folder, 'tls.crt'), join(folder, 'tls.key')];
  writeFileSync(certFile, cert);
  writeFileSync(keyFile, key, { mode: 0o600 });
  return { ca: authority.cert, certFile, keyFile };
}

/** Runs the built `fieldgate serve` on loopback, and waits until it is ready. */
export async function startServer(folder: string, args: readonly string[]): Promise<Server> {
  const certificate = await writeCertificate(folder);
  const port = await freePort();
  const tls = [`--tls-cert-file=${certificate.certFile}`, `--tls-key-file=${certificate.keyFile}`];
  const running = start(process.execPath, [...AS_IN_IMAGE, 'serve', `--port=${port}`, ...tls, ...args], {
    env: IMAGE_ENV,
  });
  const url = `https://127.0.0.1:${port}`;
  const agent = new Agent({ keepAlive: true, ca: certificate.ca });
  await until(
    'fieldgate',
    async () => running.output.code !== null || (await send(`${url}/readyz`, { agent })).status === 200,
  ).catch(async (cause: unknown) => {
    const { stdout, stderr } = await running.stop();
    throw new Error(`fieldgate did not become ready: ${stderr}${stdout}`, { cause });
  });
  if (running.output.code !== null) throw new Error(`fieldgate did not start: ${running.output.stderr}`);
  const post: Server['post'] = (body, query = '') => send(`${url}/validate${query}`, { agent }, body);
  const review: Server['review'] = async (body) => valueAt((await post(body)).json, 'response') as JsonObject;
  return { ...running, ...certificate, url, post, review };
}

/** A kubeconfig with the rights that the chart grants by default, and no others. */
export async function chartKubeconfig(cluster: ControlPlane): Promise<string> {
  const chart = await succeed(cluster.helm(['template', 'fieldgate', CHART, '--kube-version=1.34.0']));
  const items = loadAll(chart).filter((item) =>
    /^(ServiceAccount|ClusterRole)/.test(stringAt(item, 'kind') ?? ''),
  );
  await succeed(
    cluster.kubectl(['apply', '--filename=-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items })),
  );
  return cluster.writeKubeconfig((await succeed(cluster.kubectl(['create', 'token', 'fieldgate']))).trim());
}

/** Installs the chart's own webhook entries, pointed at a local server, and waits until they count. */
export async function registerWebhook(
  cluster: ControlPlane,
  server: Pick<Server, 'url' | 'ca'>,
): Promise<void> {
  const args = [
    'template',
    'fieldgate',
    CHART,
    '--show-only=templates/webhook.yaml',
    '--kube-version=1.34.0',
  ];
  const configuration = load(await succeed(cluster.helm(args))) as { webhooks: JsonObject[] };
  const clientConfig = { url: `${server.url}/validate`, caBundle: Buffer.from(server.ca).toString('base64') };
  for (const entry of configuration.webhooks) entry.clientConfig = clientConfig;
  await succeed(cluster.kubectl(['apply', '--filename=-'], JSON.stringify(configuration)));
  await until('the webhook', async () => (await tryFlawedObject(cluster)) !== 'allowed');
}

export async function removeWebhook(cluster: ControlPlane): Promise<void> {
  await succeed(cluster.kubectl(['delete', 'validatingwebhookconfiguration/fieldgate']));
  await until('no webhook', async () => (await tryFlawedObject(cluster)) === 'allowed');
}

/** What a dry run of an object with an undeclared field in its annotation meets. */
export async function tryFlawedObject(cluster: ControlPlane, namespace = 'default'): Promise<string> {
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'flawed' } };
  const metadata = {
    ...object.metadata,
    annotations: { [LAST_APPLIED]: JSON.stringify({ ...object, dta: {} }) },
  };
  const path = `/api/v1/namespaces/${namespace}/configmaps?dryRun=All`;
  const { status, headers, text } = await cluster.api('POST', path, { ...object, metadata });
  if (status === 201) return headers.warning === undefined ? 'allowed' : 'warned';
  if (status === 403 && text.includes('undeclared field')) return 'denied';
  throw new Error(text);
}

/** Resident memory now, or with `VmHWM` at its peak. Linux only. */
export function memoryMib({ pid }: Running, field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
  return (
    Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024
  );
}
