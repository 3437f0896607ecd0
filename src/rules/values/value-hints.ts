import { ANY_KEY, type Usage } from '../../templates/meaning.js';
import { nodesOf, pathOf } from '../../templates/value-tree.js';
import { isObject, valueAt, type Json } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import type { Hint } from '../hints/hint.js';
import { nearestName, type NearName } from '../hints/nearest-name.js';

/** One wrong letter. Two may well make another name: `extraIngress`, `extraEgress`. */
export const SLIP_COST = 1;

/** What charts call one thing. To take one for another is a slip too. */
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
  moved: (path: Path, value: Json) => Hint | undefined;
}

export function knownValues(top: Usage, defaults: Json, unseen: readonly Usage[]): KnownValues {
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
    moved(path, value) {
      const inner = isObject(value) ? Object.keys(value).slice(0, MAX_INNER_KEYS) : [];
      // Values written for an umbrella chart, and given to the chart itself.
      if (inner.length > 0 && inner.every((key) => key !== 'enabled' && usageAt(path.with(-1, key)))) {
        return { type: 'unwrap' };
      }
      const [best, next] = ((homes ??= findHomes()).get(path.at(-1)) ?? [])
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

/** How many keys one path has that the other lacks, in all. */
function distance(a: Path, b: Path): number {
  return a.filter((step) => !b.includes(step)).length + b.filter((step) => !a.includes(step)).length;
}
