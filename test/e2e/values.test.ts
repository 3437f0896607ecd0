import { readFileSync } from 'node:fs';
import t from 'tap';
import { succeed } from '../../tools/cluster/processes.js';
import { corpusPath } from '../../tools/corpus.js';
import { clusterFor, protect } from '../support/cluster.js';
import { needsCluster, needsCorpus } from '../support/needs.js';

const UNUSED = 'the chart does not use this value';
const POD = 'spec.template.spec';

const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata: { name: shop-web }
spec:
  replicas: {{ .Values.replicaCount }}
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: web
          image: web
          env: [{ name: PASSWORD, value: {{ quote .Values.password }} }]
          resources:
            {{- toYaml .Values.worker.resources | nindent 12 }}
`;

const LOSING = `apiVersion: v1
kind: Secret
metadata:
  name: shop
  labels: { replicas: "{{ .Values.replicas | default 1 }}", tag: "{{ .Values.tag }}" }
type: Opaque
data:
  password: {{ .Values.password | b64dec | b64enc }}
`;

const VALUES_CASES = {
  'anchor-holder-in-values': [],
  'big-number-exponent': [
    'ConfigMap shop: data.MAX_PAGES: garbled value; a template printed a large integer with an exponent; put the number in quotes (your values: maxPages) (shop/templates/main.yaml)',
  ],
  'default-misspelt-tolerations': [`values: broker.tolarations: ${UNUSED}; did you mean "tolerations"?`],
  'dotted-values': [
    `values: web.replicas: ${UNUSED}; a dot does not nest keys; put each under the one before`,
  ],
  'map-for-string-value': [
    `Deployment shop: ${POD}.containers[0].image: garbled value; a template printed a map where it expects text (your values: image) (shop/templates/main.yaml)`,
  ],
  'subchart-value-at-top': [`values: replicaCount: ${UNUSED}; did you mean "cache.replicaCount"?`],
  'subchart-value-typo': [`values: cache.replicaCont: ${UNUSED}; did you mean "replicaCount"?`],
  'unknown-disabled-section': [`values: hostNetwork: ${UNUSED}; did you mean "agent.hostNetwork"?`],
  'value-declared-never-read': [`values: web.resources: ${UNUSED}`],
};

const SILENT_CASES = {
  'key-y-becomes-true': [
    'ConfigMap grid: data.true: garbled value; YAML reads a key such as y, no or on as a boolean; put it in quotes (web/templates/main.yaml line 7)',
  ],
  'limits-on-pod': [
    `${POD}.limits: undeclared field; it belongs under "containers[].resources" (template line 15)`,
  ],
  'nil-printed': [
    `Deployment shop: ${POD}.containers[0].env[0].value: garbled value; printf was given nothing, or a value of another type (web/templates/main.yaml line 15)`,
  ],
  'policy-selector-bare': [
    'spec.podSelector.app.kubernetes.io/name: undeclared field; it belongs under "matchLabels" (template line 8)',
  ],
};

t.test(
  'values through Helm, against a real API server',
  await needsCluster('helm 3.19', 'helm 4.2'),
  async (t) => {
    const cluster = await clusterFor(t);
    await protect(t, cluster);

    for (const version of ['3.19', '4.2']) {
      const id = version.replace('.', '-');
      /** Each warning, which Helm logs in quotes, and each finding of a denial. */
      const findingsOf = async (...args) => {
        const { stderr } = await cluster.helm(args, version);
        const warnings = stderr.match(/(?<=fieldgate: ).*/g)?.map((line) => line.replace(/\\|"$/g, ''));
        return warnings ?? stderr.match(/(?<=^ {4})\S.*/gm) ?? [];
      };
      const chart = cluster.chart({
        'templates/deployment.yaml': DEPLOYMENT,
        'values.yaml': { replicaCount: 1, worker: { resources: {} } },
      });

      t.test(`with Helm ${version}, a denial points at the user's values`, async (t) => {
        const namespace = await cluster.namespace(`place-${id}`);
        t.strictSame(
          await findingsOf('install', 'shop', chart, '--set=worker.resources.limit.cpu=1', namespace),
          [
            `${POD}.containers[0].resources.limit: undeclared field; did you mean "limits"? (your values: worker.resources.limit)`,
          ],
        );
      });

      t.test(`with Helm ${version}, --reuse-values hides no typo, and --set leaks no password`, async (t) => {
        const namespace = await cluster.namespace(`reuse-${id}`);
        const expected = [
          `values: replicaCont: ${UNUSED}; did you mean "replicaCount"?`,
          `values: (hidden): ${UNUSED}; the key is hidden, since it may be a piece of a value; in --set, put a backslash before a comma`,
        ];
        const values = ['--set=replicaCont=2', '--set=password=abc,tail=='];
        t.strictSame(await findingsOf('install', 'shop', chart, ...values, namespace), expected);
        t.strictSame(await findingsOf('upgrade', 'shop', chart, '--reuse-values', namespace), expected);
        await succeed(cluster.helm(['uninstall', 'shop', namespace], version));
      });

      t.test(`with Helm ${version}, values that a template loses draw warnings that hold none`, async (t) => {
        const losing = cluster.chart({
          'values.yaml': { replicas: 1, tag: '1.9', password: '' },
          'ci.yaml': 'replicas: 0\ntag: 1.10\npassword: plain-words\n',
          'templates/all.yaml': LOSING,
        });
        const namespace = await cluster.namespace(`lost-${id}`);
        t.strictSame(await findingsOf('install', 'shop', losing, `--values=${losing}/ci.yaml`, namespace), [
          'Secret shop: data.password: lost value; b64dec failed, and the text of its error is stored here (web/templates/all.yaml line 8)',
          'values: tag: lost value; YAML reads it as a number, which would lose a final zero; put it in quotes',
          'values: replicas: lost value; "default" takes it for empty and replaces it, at web/templates/all.yaml:5; the chart should test for it with hasKey',
        ]);
        const stored = JSON.parse(
          await succeed(cluster.kubectl(['get', 'secret/shop', '--output=json', namespace])),
        );
        t.match(stored.metadata.labels, { replicas: /^1$/, tag: /^1\.1$/ });
        t.match(atob(stored.data.password), /^illegal base64/);
      });

      if (version === '4.2') continue;
      t.test('the recorded cases', needsCorpus, async (t) => {
        const caseFile = (...steps) => corpusPath('..', 'cases', ...steps);
        for (const [name, expected] of Object.entries(VALUES_CASES)) {
          const args = [
            caseFile('values', `${name}.chart`),
            `--values=${caseFile('values', `${name}.yaml`)}`,
          ];
          t.strictSame(
            await findingsOf('install', 'shop', ...args, await cluster.namespace(name)),
            expected,
            name,
          );
        }
        for (const [name, expected] of Object.entries(SILENT_CASES)) {
          // The case shows what was rendered. A template that held this text itself would mean it.
          const template = readFileSync(caseFile('silent', `${name}.yaml`), 'utf8').replace(
            '%!s(<nil>)',
            '{{ printf "%s" .Values.domain }}',
          );
          const own = cluster.chart({ 'templates/main.yaml': template });
          t.strictSame(
            await findingsOf('install', 'shop', own, await cluster.namespace(name)),
            expected,
            name,
          );
        }
      });
    }
  },
);
