// What a kubelet and kube-proxy would do with the chart's objects, with processes for containers.
import { randomInt } from 'node:crypto';
import { mkdirSync, mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AS_IN_IMAGE, IMAGE_ENV } from '../../tools/cluster/fieldgate.js';
import { send } from '../../tools/cluster/https.js';
import { start, until } from '../../tools/cluster/processes.js';
import { startProxy } from './proxy.js';

const ENDPOINT_LAG_MS = 1000;

export async function runPod(cluster, namespace, spec) {
  const [container] = spec.containers;
  const root = mkdtempSync(join(cluster.folder, 'pod-'));
  const ip = `127.45.${randomInt(256)}.${randomInt(1, 255)}`;
  const syncVolumes = async () => {
    for (const { name, mountPath } of container.volumeMounts ?? []) {
      const { configMap, secret } = spec.volumes.find((volume) => volume.name === name);
      const source = configMap ? `configmap/${configMap.name}` : `secret/${secret.secretName}`;
      const { data } = await cluster.get(source, `--namespace=${namespace}`);
      mkdirSync(join(root, mountPath), { recursive: true });
      for (const [file, content] of Object.entries(data)) {
        writeFileSync(join(root, 'next'), content, secret ? 'base64' : 'utf8');
        renameSync(join(root, 'next'), join(root, mountPath, file));
      }
    }
  };
  await syncVolumes();

  const fields = { 'status.podIP': ip };
  const env = Object.fromEntries(
    (container.env ?? []).map((v) => [v.name, v.value ?? fields[v.valueFrom.fieldRef.fieldPath]]),
  );
  const args = container.args.map((arg) =>
    arg.replace(/\$\((\w+)\)/g, (_, name) => env[name]).replace('=/etc/', `=${root}/etc/`),
  );
  const KUBECONFIG = cluster.writeKubeconfig(await cluster.token(spec.serviceAccountName, namespace));
  const portOf = (name) => container.ports.find((port) => port.name === name).containerPort;
  const passes = async ({ httpGet: { path, port } }) =>
    (await send(`https://${ip}:${portOf(port)}${path}`, { rejectUnauthorized: false, agent: false }))
      .status === 200;
  return {
    ip,
    portOf,
    syncVolumes,
    start: () =>
      start(process.execPath, [...AS_IN_IMAGE, ...args], { env: { ...IMAGE_ENV, ...env, KUBECONFIG } }),
    isReady: async () => (await passes(container.livenessProbe)) && passes(container.readinessProbe),
  };
}

/** Runs the Deployment's replicas, started at once, behind its Service's ClusterIP. */
export async function runDeployment(t, cluster, namespace = 'fieldgate', name = 'fieldgate') {
  const get = (kind) => cluster.get(`${kind}/${name}`, `--namespace=${namespace}`);
  const endpoints = [];
  const all = [];
  const launch = async (count) => {
    const { template } = (await get('deployment')).spec;
    const prepared = await Promise.all(
      Array.from({ length: count }, () => runPod(cluster, namespace, template.spec)),
    );
    const pods = prepared.map((pod) => ({ ...pod, ...pod.start(), template: JSON.stringify(template) }));
    all.push(...pods);
    for (const pod of pods) {
      await until('a ready pod', pod.isReady, 30).catch(() =>
        Promise.reject(new Error(JSON.stringify(pod.output))),
      );
      endpoints.push(pod);
    }
  };
  const terminate = async (pod) => {
    const ended = pod.stop();
    await sleep(ENDPOINT_LAG_MS);
    endpoints.splice(endpoints.indexOf(pod), 1);
    return ended;
  };

  const { clusterIP, ports } = (await get('service')).spec;
  let turn = 0;
  const target = () => {
    const pod = endpoints[turn++ % endpoints.length];
    return pod && { host: pod.ip, port: pod.portOf(ports[0].targetPort) };
  };
  const proxy = await startProxy(target, clusterIP, ports[0].port);
  const stop = async () => {
    proxy.close();
    await Promise.all(all.map((pod) => pod.stop('SIGKILL')));
  };
  t.teardown(stop);
  await launch((await get('deployment')).spec.replicas);

  return {
    pods: endpoints,
    stop,
    /** Replaces the pods whose template has changed, one at a time, and gives their exit codes. */
    rollOut: async () => {
      const template = JSON.stringify((await get('deployment')).spec.template);
      const codes = [];
      for (const pod of endpoints.filter((other) => other.template !== template)) {
        await launch(1);
        codes.push((await terminate(pod)).code);
      }
      return codes;
    },
  };
}
