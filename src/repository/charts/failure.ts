import type { Path } from '../../manifest/path.js';

/** Why Helm stopped, in our own words: its message may quote values. */
export interface HelmFailure {
  reason: string;
  template?: string;
  line?: number;
  valuesPath?: Path;
}

const CAUSES: readonly [RegExp, string][] = [
  [
    /^Error: unknown flag: --enable-dns/m,
    'helm is older than 3.11.1, so a template could look up hosts; upgrade it, or use --allow-network',
  ],
  [/^Error: values don't meet the spec/m, "the values do not meet the chart's values.schema.json"],
  [/^Error: execution error at/m, 'a template stops with "required" or "fail"'],
  [/^Error: (INSTALLATION FAILED: )?parse error at/m, 'a template has a syntax error'],
  [/^Error: YAML parse error on/m, 'a template gives text that is not valid YAML'],
  [/^Error: chart requires kubeVersion/m, "the chart's kubeVersion rules out this version of Kubernetes"],
  [/^Error: (release name|invalid release name)/m, 'Helm does not take this release name'],
  [/^Error: failed parsing --set/m, 'a value for --set is malformed'],
  [/^Error: library charts are not installable/m, 'it is a library chart'],
  [/^Error: .*(validation: |cannot load Chart\.yaml)/m, 'its Chart.yaml is not valid'],
  [/^Error: .*missing in charts\/ directory/m, 'a dependency is missing from charts/'],
  [/nil pointer evaluating/, 'a template reads a key of a value that is not set'],
  [/no template "/, 'a template includes one that is not defined'],
  [
    /wrong type for value|can't evaluate field|range can't iterate|incompatible types/,
    'a value is not of the type that a template expects',
  ],
  [/^Error: template: |executing "/m, 'a template fails'],
];

const POSITION = /([\w.-]+\/(?:charts\/[\w.-]+\/)*templates\/[^\s:()"]+)(?::(\d+))?/g;
const SCHEMA_PATH = /^- (?:at '\/([^']*)'|([^\s:(]+)):/m;

export function explainHelm(stderr: string): HelmFailure {
  const error = stderr.slice(Math.max(0, stderr.search(/^Error: /m)));
  const reason = CAUSES.find(([pattern]) => pattern.test(error))?.[1] ?? 'run helm template for the cause';
  // Of a chain of includes, the last is the one that failed.
  const positions = [...error.matchAll(POSITION)];
  const [, template, line] = positions.findLast(([, , found]) => found !== undefined) ?? positions[0] ?? [];
  const [, pointer, dotted] = (error.startsWith("Error: values don't meet") && SCHEMA_PATH.exec(error)) || [];
  const steps = pointer?.split('/') ?? dotted?.split('.');
  return {
    reason,
    template,
    line: line === undefined ? undefined : Number(line),
    valuesPath: steps?.map((step) => (/^\d+$/.test(step) ? Number(step) : step)),
  };
}
