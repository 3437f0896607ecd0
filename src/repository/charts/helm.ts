import { causeOf } from '../../manifest/files.js';
import { isObject, parseJson, type JsonObject } from '../../manifest/json.js';
import { memoise } from '../../manifest/memoise.js';
import type { FilePlace } from '../../manifest/manifest.js';
import { GapError } from '../gap.js';
import type { Exit, Workspace } from '../workspace.js';
import { askedBy, builtinCapabilities, customCapabilities, type FindKind } from './capabilities.js';
import { CHART_FILE, type LoadedChart } from './chart.js';
import { copyOf } from './copy.js';
import { explainHelm } from './failure.js';

const ECHO_CHART = [
  [CHART_FILE, 'apiVersion: v2\nname: echo\nversion: 1.0.0\n'],
  ['templates/echo.yaml', 'values: {{ toJson .Values | b64enc }}\n'],
] as const;

export interface Rendering {
  chart: LoadedChart;
  name: string;
  namespace?: string;
  values: JsonObject;
  /** Off where values are missing that the chart's schema may demand. */
  withSchemas: boolean;
  /** Whether Helm is told of custom kinds. Off for a kustomization's `helmCharts`, since kustomize tells it of none. */
  withCustomKinds: boolean;
  flags: readonly string[];
  place: () => FilePlace;
}

/** Both throw a GapError if Helm cannot be run. */
export interface Helm {
  template: (rendering: Rendering) => Promise<Exit>;
  /** Lays flags such as `--set=a=b` over values. Helm itself reads them, since their syntax has many corners. */
  applySets: (values: JsonObject, sets: readonly string[], place: () => FilePlace) => Promise<JsonObject>;
}

/** The flag that gives a path this very text. */
export function literalFlag(path: string, text: string): string {
  return `--set-string=${path}=${text.replace(/[\\,[\]{}]/g, '\\$&')}`;
}

export function openHelm(workspace: Workspace, find: FindKind): Helm {
  let builtin: Promise<string[]> | undefined;
  let echo: string | undefined;
  const inChart = memoise(askedBy);
  const copier = (withSchemas: boolean): ((chart: LoadedChart) => string) =>
    memoise((chart: LoadedChart) => {
      try {
        return workspace.writeFolder(copyOf(chart, withSchemas));
      } catch (error) {
        throw new GapError(chart.place, `the chart could not be copied: ${causeOf(error)}`);
      }
    });
  const [copyWithSchemas, copyWithout] = [copier(true), copier(false)];
  const valuesFlag = (values: JsonObject): string =>
    `--values=${workspace.writeFile(JSON.stringify(values))}`;

  return {
    template: async ({ chart, name, namespace, values, withSchemas, withCustomKinds, flags, place }) => {
      if (!workspace.has('helm'))
        throw new GapError(place(), 'helm is not on PATH, so the chart was not rendered');
      const folder = (withSchemas ? copyWithSchemas : copyWithout)(chart);
      const kinds = await customCapabilities(inChart(chart), JSON.stringify(values), find);
      const [known, asked] = withCustomKinds
        ? [kinds.known, kinds.asked]
        : [[], [...kinds.known, ...kinds.asked]];
      const given = [
        // A Helm that lacks this flag always lets templates look up hosts, and stops here.
        ...(workspace.allowNetwork ? [] : ['--enable-dns=false']),
        `--namespace=${namespace ?? 'default'}`,
        valuesFlag(values),
        ...(await (builtin ??= builtinCapabilities(find))),
        ...known,
        ...flags,
      ];
      const run = (more: readonly string[]): Promise<Exit> =>
        workspace.run('helm', ['template', ...given, ...more, '--', name, folder], place);
      const first = await run([]);
      // Some charts refuse to render without a CRD that the cluster may well have.
      if (first.succeeded || asked.length === 0) return first;
      const second = await run(asked);
      return second.succeeded ? second : first;
    },
    applySets: async (values, sets, place) => {
      if (sets.length === 0) return values;
      echo ??= workspace.writeFolder(ECHO_CHART);
      const { stdout, stderr } = await workspace.run(
        'helm',
        ['template', valuesFlag(values), ...sets, echo],
        place,
      );
      const merged = parseJson(Buffer.from(/^values: (.*)/m.exec(stdout)?.[1] ?? '', 'base64').toString());
      if (!isObject(merged))
        throw new GapError(place(), `the chart does not render: ${explainHelm(stderr).reason}`);
      return merged;
    },
  };
}
