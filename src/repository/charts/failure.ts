import type { Chart } from '../../helm/release.js';
import { valueAt } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { isBlank } from '../../templates/value-tree.js';
import { templateOf, type LoadedChart } from './chart.js';

/** Why Helm stopped, in our own words: its message may quote values. */
export interface HelmFailure {
  reason: string;
  /** Always a file of the chart, and a line that it has. */
  template?: string;
  line?: number;
  /** The values that the chart's schema refuses, or the maps in which it misses one. */
  refused: { path: Path; lacksKey: boolean }[];
  /** A template called `required` or `fail`. */
  isDeliberate: boolean;
}

const DELIBERATE = /^Error: execution error at/;
const BY_SCHEMA = /^Error: values don't meet the spec/;

const CAUSES: readonly [RegExp, string][] = [
  [
    /^Error: unknown flag: --enable-dns/,
    'helm is older than 3.11.1, so a template could look up hosts; upgrade it, or use --allow-network',
  ],
  [BY_SCHEMA, "the values do not meet the chart's values.schema.json"],
  [DELIBERATE, 'a template stops with "required" or "fail"'],
  [/^Error: (INSTALLATION FAILED: )?parse error at/, 'a template has a syntax error'],
  [/^Error: YAML parse error on/, 'a template gives text that is not valid YAML'],
  [/^Error: chart requires kubeVersion/, "the chart's kubeVersion rules out this version of Kubernetes"],
  [/^Error: (release name|invalid release name)/, 'Helm does not take this release name'],
  [/^Error: failed parsing --set/, 'a value for --set is malformed'],
  [/^Error: library charts are not installable/, 'it is a library chart'],
  [/^Error: .*(validation: |cannot load Chart\.yaml)/, 'its Chart.yaml is not valid'],
  [/^Error: .*missing in charts\/ directory/, 'a dependency is missing from charts/'],
  [/nil pointer evaluating/, 'a template reads a key of a value that is not set'],
  [
    /invalid value; expected|; got interface \{\}$|of (untyped )?nil/m,
    'a template needs a value that is not set',
  ],
  [/no template "/, 'a template includes one that is not defined'],
  [
    /wrong type for value|can't evaluate field|range can't iterate|incompatible types/,
    'a value is not of the type that a template expects',
  ],
  [/^Error: template: |executing "/, 'a template fails'],
];

const POSITION = /(?<![\w.-])([\w.-]+\/(?:charts\/[\w.-]+\/)*templates\/[^\s:()"]+)(?::(\d+))?/g;
/** Helm has two forms: `- at '/db': missing property 'user'`, and in older versions `- db: user is required`. */
const SCHEMA_FAULT = /^- (?:at '\/?([^']*)'|\(root\)|([^\s:]+)): (missing propert|\S+ is required$)?/gm;

export function explainHelm(stderr: string, chart?: LoadedChart): HelmFailure {
  const error = stderr.slice(Math.max(0, stderr.search(/^Error: /m)));
  const isDeliberate = DELIBERATE.test(error);
  const positions = [...error.matchAll(POSITION)].flatMap(([, template = '', digits]) => {
    // A value that the message quotes may look like a position.
    const file = chart && template.startsWith(`${chart.name}/`) ? templateOf(chart, template) : undefined;
    if (file === undefined) return [];
    const lines = file.content.toString().split('\n').length;
    return [{ template, line: Number(digits) <= lines ? Number(digits) : undefined }];
  });
  // Of a chain of includes, the last is the one that failed. After `fail` comes the chart's own text.
  const last = isDeliberate ? undefined : positions.findLast(({ line }) => line !== undefined);
  const faults = BY_SCHEMA.test(error) ? [...error.matchAll(SCHEMA_FAULT)] : [];
  return {
    reason: CAUSES.find(([pattern]) => pattern.test(error))?.[1] ?? 'run helm template for the cause',
    ...(last ?? positions[0]),
    refused: faults.map(([, pointer, dotted, missing]) => ({
      path: (pointer?.split('/') ?? dotted?.split('.') ?? [])
        .filter((step) => step !== '')
        .map((step) => (/^\d+$/.test(step) ? Number(step) : step)),
      lacksKey: missing !== undefined,
    })),
    isDeliberate,
  };
}

/** Whether a chart stopped only for want of values: by `required` or `fail`, or as its schema refuses an empty default. */
export function demandsValues({ isDeliberate, refused }: HelmFailure, { values }: Chart): boolean {
  const isWanting = ({ path, lacksKey }: HelmFailure['refused'][number]): boolean =>
    lacksKey || isBlank(valueAt(values, ...path));
  return isDeliberate || (refused.length > 0 && refused.every(isWanting));
}
