import { ANY_KEY, type Usage } from '../../templates/operand.js';
import { nodesOf, pathOf } from '../../templates/value-tree.js';
import { isObject, valueAt, type Json } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import type { Hint } from '../hints/hint.js';
import { nearestName, simplify, type NearName } from '../hints/nearest-name.js';

/** One wrong letter. Two may well make another name: `extraIngress`, `extraEgress`. */
export const SLIP_COST = 1;

/** Names that different charts give to one setting. To mix them up counts as a slip too. */
const SYNONYMS = [
  ['replicas', 'replicaCount'],
  ['env', 'extraEnv', 'extraEnvs', 'extraEnvVars', 'envVars'],
  ['args', 'extraArgs'],
  ['volumes', 'extraVolumes'],
  ['volumeMounts', 'extraVolumeMounts'],
  ['pullPolicy', 'imagePullPolicy'],
  ['pullSecrets', 'imagePullSecrets'],
  ['className', 'ingressClassName'],
  ['storageClass', 'storageClassName'],
  ['enabled', 'create'],
];
/** Keys that most sections have. They say nothing without the key above them. */
const COMMON_KEYS = new Set([
  'enabled',
  'create',
  'name',
  'namespace',
  'type',
  'key',
  'value',
  'port',
  'host',
  'path',
  'url',
  'size',
  'password',
  'username',
  'repository',
  'tag',
  'version',
]);
const MAX_HOMES = 200;
const MAX_DOTTED_KEYS = 12;
const MAX_INNER_KEYS = 50;

export function nearestValueName(key: string, names: ReadonlySet<string>): NearName | undefined {
  const near = nearestName(key, names);
  if (near !== undefined && near.cost <= SLIP_COST) return near;
  const [name, rival] =
    SYNONYMS.find((group) => group.includes(key))?.filter((other) => other !== key && names.has(other)) ?? [];
  return name === undefined || rival !== undefined ? near : { name, cost: SLIP_COST };
}

/** The values that a chart is known to have: those that its templates read, and its unseen subcharts' defaults. */
export interface KnownValues {
  /** `web.replicas: 3` is one key, where `--set` would have made two. */
  isDotted: (path: Path) => boolean;
  /** Where else the chart reads a key of this name. `written` are the values that it stands in. */
  moved: (path: Path, value: Json, written: Json | undefined) => Hint | undefined;
}

export function knownValues(
  chartName: string,
  top: Usage,
  defaults: Json,
  unseen: readonly Usage[],
): KnownValues {
  const usageAt = (path: Path): Usage | undefined =>
    path.reduce<Usage | undefined>(
      (at, step) => at?.children.get(typeof step === 'number' ? ANY_KEY : step),
      top,
    );
  const isKnown = (path: Path): boolean =>
    usageAt(path) !== undefined || valueAt(defaults, ...path) !== undefined;

  let homes: Map<string | number | undefined, Path[]> | undefined;
  const findHomes = (): NonNullable<typeof homes> => {
    const usages = [top];
    for (const { children } of usages)
      for (const [key, child] of children) if (key !== ANY_KEY) usages.push(child);
    const declared = unseen.flatMap(({ path: section }) =>
      nodesOf(valueAt(defaults, ...section)).map((node) => [...section, ...pathOf(node)]),
    );
    const found: NonNullable<typeof homes> = new Map();
    for (const path of [...usages.map((usage) => usage.path), ...declared.filter((path) => !usageAt(path))]) {
      const others = found.get(path.at(-1)) ?? [];
      if (others.length < MAX_HOMES) found.set(path.at(-1), [...others, path]);
    }
    return found;
  };

  return {
    isDotted(path) {
      const keys = String(path.at(-1)).split('.', MAX_DOTTED_KEYS);
      const parent = path.slice(0, -1);
      if (keys.length < 2 || keys.includes('')) return false;
      const isOpenAt = (_: string, at: number): boolean =>
        usageAt([...parent, ...keys.slice(0, at + 1)])?.whole === true;
      return isKnown([...parent, ...keys]) || keys.some(isOpenAt);
    },
    moved(path, value, written) {
      const inner = isObject(value) ? Object.keys(value).slice(0, MAX_INNER_KEYS) : [];
      // Values written for an umbrella chart, and given to the chart itself. Under another name they are for
      // another program, whose image must not take the place of this one's.
      const isWrapper =
        path.length > 1
          ? path.at(-1) === path.at(-2)
          : [simplify(chartName), 'values'].includes(simplify(String(path[0])));
      if (
        isWrapper &&
        inner.length > 0 &&
        inner.every((key) => key !== 'enabled' && usageAt(path.with(-1, key)))
      ) {
        return { type: 'unwrap' };
      }
      const [best, next] = ((homes ??= findHomes()).get(path.at(-1)) ?? [])
        .filter((home) => areRelated(path, home) && isFree(valueAt(written, ...home)))
        .map((home) => ({
          home,
          cost: distance(path, home) + (inner.some((key) => isKnown([...home, key])) ? 0 : 0.5),
        }))
        .filter(({ cost }) => cost >= 1)
        .sort((a, b) => a.cost - b.cost);
      return best === undefined || best.cost === next?.cost ? undefined : { type: 'write-as', to: best.home };
    },
  };
}

/** Whether one path is the other with levels added, dropped or swapped. `a.name` and `b.name` are two settings. */
function areRelated(a: Path, b: Path): boolean {
  const [shorter, longer] = a.length < b.length ? [a, b] : [b, a];
  if (!shorter.every((step) => longer.includes(step))) return false;
  return !COMMON_KEYS.has(String(a.at(-1))) || a.at(-2) === b.at(-2);
}

/** To move a key onto one that is set would overwrite that. Two maps can be joined. */
function isFree(value: Json | undefined): boolean {
  return value === undefined || isObject(value);
}

/** How many keys one path has that the other lacks, in all. */
function distance(a: Path, b: Path): number {
  return a.filter((step) => !b.includes(step)).length + b.filter((step) => !a.includes(step)).length;
}
