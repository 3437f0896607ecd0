// What a release shows of its values, beside what its templates read.
import { isDeepStrictEqual } from 'node:util';
import type { ChartNode } from '../../helm/chart-tree.js';
import { ANY_KEY, newUsage, type Usage } from '../../templates/operand.js';
import { wordsRendered } from '../../templates/release-words.js';
import type { Release } from '../../helm/release.js';
import { traceValues } from '../../templates/trace-values.js';
import { defaultsOf } from '../../templates/value-tree.js';
import { isObject, valueAt, type Json } from '../../manifest/json.js';
import type { Hint } from '../hints/hint.js';
import type { NearName } from '../hints/nearest-name.js';
import { markSubcharts } from './subchart-sections.js';
import type { UnreadKey } from './unread-keys.js';
import { knownValues, nearestValueName, SLIP_COST } from './value-hints.js';

const MAX_COMPARISONS = 500_000;

export interface Evidence {
  release: Release;
  defaults: Json;
  /** How the templates use the values. If they could not be followed, as if they took them whole. */
  top: Usage;
  isFollowed: boolean;
  /** The sections of the subcharts that are not at hand. */
  unseen: readonly Usage[];
  isRendered: (text: string) => boolean;
  isDeclared: (key: UnreadKey) => boolean;
  /** `--reuse-values` copies the user's values into the defaults, so on an upgrade an equal default proves nothing. */
  isSurelyDeclared: (key: UnreadKey) => boolean;
  isDotted: (key: UnreadKey) => boolean;
  nearTo: (key: UnreadKey) => NearName | undefined;
  /** `written` are the values that the key stands in, by default the user's. */
  hintFor: (key: UnreadKey, written?: Json) => Hint | undefined;
}

export function evidenceOf(release: Release, charts: readonly ChartNode[]): Evidence {
  const defaults = defaultsOf(charts);
  const hasTemplates = charts.length > 1 || (release.chart?.templates ?? []).length > 0;
  const traced = hasTemplates ? traceValues(release, charts, defaults) : undefined;
  const top = traced?.values ?? { ...newUsage([]), whole: true };
  const unseen = markSubcharts(charts, top);
  const known = knownValues(charts[0]?.name ?? '', top, defaults, unseen);
  const isUpgrade = release.info.status === 'pending-upgrade' || Number(valueAt(release, 'version')) > 1;
  const defaultOf = ({ path }: UnreadKey): Json | undefined => valueAt(defaults, ...path);

  let comparisons = 0;
  const nearTo = ({ path, around, indirectUse }: UnreadKey): NearName | undefined => {
    if (comparisons > MAX_COMPARISONS) return undefined;
    const read = around.flatMap(({ children }) => [...children.keys()]).filter((name) => name !== ANY_KEY);
    const [declared, given] = [defaults, release.config].map((values) =>
      valueAt(values, ...path.slice(0, -1)),
    );
    const names =
      indirectUse === undefined || !isObject(declared) ? read : [...read, ...Object.keys(declared)];
    comparisons += names.length;
    // A key that may have an indirect use is not taken for a misspelling of another that the user gave beside it.
    const free = names.filter((name) => indirectUse === undefined || valueAt(given, name) === undefined);
    return nearestValueName(String(path.at(-1)), new Set(free));
  };

  return {
    release,
    defaults,
    top,
    isFollowed: traced !== undefined,
    unseen,
    isRendered: wordsRendered(release),
    isDeclared: (key) => defaultOf(key) !== undefined,
    isSurelyDeclared: (key) =>
      defaultOf(key) !== undefined && !(isUpgrade && isDeepStrictEqual(defaultOf(key), key.value)),
    isDotted: ({ path }) => known.isDotted(path),
    nearTo,
    hintFor(key, written = release.config ?? {}) {
      if (known.isDotted(key.path)) return { type: 'nest' };
      const near = nearTo(key);
      // Beside a key that is set too, one that only resembles it is another setting, such as `labels` and `podLabels`.
      const isOther = (name: string): boolean => valueAt(written, ...key.path.with(-1, name)) !== undefined;
      return near === undefined || (near.cost > SLIP_COST && isOther(near.name))
        ? known.moved(key.path, key.value, written)
        : { type: 'rename', to: near.name };
    },
  };
}
