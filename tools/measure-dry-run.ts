// Times `helm fieldgate upgrade` against the `helm upgrade` that it foretells, which changes every Deployment's image.
import { startControlPlane } from './cluster/control-plane.js';
import { succeed } from './cluster/processes.js';
import { writeChart } from './releases.js';

const ROUNDS = Number(process.argv[2] ?? 7);
const SIZES = { small: 1, large: 100 };

const TEMPLATE = `{{- range until (int .Values.apps) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-{{ . }}
data:
  level: info
---
apiVersion: v1
kind: Service
metadata:
  name: web-{{ . }}
spec:
  selector: { app: web-{{ . }} }
  ports: [{ port: 80 }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-{{ . }}
spec:
  selector:
    matchLabels: { app: web-{{ . }} }
  template:
    metadata:
      labels: { app: web-{{ . }} }
    spec:
      containers:
        - name: web
          image: registry.example.com/web:{{ $.Values.tag }}
          ports: [{ containerPort: 80 }]
          envFrom: [{ configMapRef: { name: web-{{ . }} } }]
{{- end }}
`;

const cluster = await startControlPlane(undefined, [], { admitsServiceAccounts: true });
await succeed(cluster.helm(['plugin', 'install', process.cwd()]));
const chart = writeChart(cluster.folder, { 'templates/all.yaml': TEMPLATE });

async function secondsOf(args: string[], version: string): Promise<number> {
  const start = performance.now();
  await succeed(cluster.helm(args, version));
  return (performance.now() - start) / 1000;
}

function medianOf(times: number[]): string {
  return (times.sort((a, b) => a - b)[Math.floor(times.length / 2)] ?? NaN).toFixed(2);
}

for (const [size, apps] of Object.entries(SIZES)) {
  for (const version of ['3.19', '4.2']) {
    const namespace = `${size}-${version.charAt(0)}`;
    await succeed(cluster.kubectl(['create', 'namespace', namespace]));
    await succeed(cluster.kubectl(['create', 'serviceaccount', 'default', `--namespace=${namespace}`]));
    const upgrade = (tag: number): string[] => [
      ...['upgrade', '--install', 'shop', chart],
      ...[`--namespace=${namespace}`, `--set=apps=${apps},tag=${tag}`],
    ];
    await secondsOf(upgrade(0), version);
    const [plugin, helm]: [number[], number[]] = [[], []];
    for (let round = 1; round <= ROUNDS; round++) {
      plugin.push(await secondsOf(['fieldgate', ...upgrade(round)], version));
      helm.push(await secondsOf(upgrade(round), version));
    }
    console.log(
      `Helm ${version}, ${apps * 3} objects: plugin ${medianOf(plugin)} s, upgrade ${medianOf(helm)} s`,
    );
  }
}
await cluster.stop();
