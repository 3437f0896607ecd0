// Decides which of the keys that no template reads by name are surely unused.
import { isDeepStrictEqual } from 'node:util';
import { chartsOf } from '../../helm/chart-tree.js';
import { ANY_KEY, newUsage } from '../../helm/meaning.js';
import { wordsRendered } from '../../helm/release-words.js';
import type { Release } from '../../helm/release.js';
import { traceValues } from '../../helm/trace-values.js';
import { defaultsOf, nodesOf } from '../../helm/value-tree.js';
import { entriesAt, valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { isEmpty } from '../empty.js';
import type { Hint } from '../hints/hint.js';
import type { NearName } from '../hints/nearest-name.js';
import { isNamedAsHolder, repeatedSections } from './anchor-holders.js';
import { markSubcharts, mayHideSubchart } from './subchart-sections.js';
import { unreadKeys, type UnreadKey } from './unread-keys.js';
import { knownValues, nearestValueName } from './value-hints.js';

export interface UnusedValue {
  path: Path;
  value: Json;
  isDefault: boolean;
  hint: () => Hint | undefined;
}

export type Obstacle = 'subchart' | 'library' | 'templates' | 'printed';

export interface Judgement {
  unused: UnusedValue[];
  unfollowed: { path: Path; obstacle: Obstacle }[];
}

/** What library charts read by convention, though the charts that call them often declare none of it. */
const LIBRARY_VALUE = /Override$|^(kubeVersion|apiVersions|commonLabels|commonAnnotations)$/;
const MIN_OWN_READS = 20;
const MAX_LIBRARY_SHARE = 0.1;
const MAX_COMPARISONS = 500_000;

/** With `forAuthor`, the chart's own defaults are judged too. */
export function judgeValues(release: Release, forAuthor = false): Judgement {
  const judgement: Judgement = { unused: [], unfollowed: [] };
  const config = release.config ?? {};
  if (Object.keys(config).length === 0 && !forAuthor) return judgement;

  const charts = chartsOf(release);
  const defaults = defaultsOf(charts);
  const hasTemplates = charts.length > 1 || (release.chart?.templates ?? []).length > 0;
  const traced = hasTemplates ? traceValues(charts, config, defaults) : undefined;
  const top = traced?.values ?? { ...newUsage([]), whole: true };
  if (top.whole) judgement.unfollowed.push({ path: [], obstacle: traced ? 'printed' : 'templates' });
  const unseen = markSubcharts(charts, top);
  const known = knownValues(
    top,
    defaults,
    unseen.map(({ path }) => path),
  );
  const isRendered = wordsRendered(release);
  const chart = release.chart ?? {};

  // `--reuse-values` copies the user's values into the defaults, so there an equal default proves nothing.
  const isUpgrade = release.info.status === 'pending-upgrade' || Number(valueAt(release, 'version')) > 1;
  const isDeclared = ({ path }: UnreadKey): boolean => valueAt(defaults, ...path) !== undefined;
  const isRestated = ({ path, value }: UnreadKey): boolean =>
    isDeepStrictEqual(valueAt(defaults, ...path), value);
  const isOwn = (key: UnreadKey): boolean => isDeclared(key) && !(isUpgrade && isRestated(key));

  let comparisons = 0;
  const nearTo = ({ path, around, doubt }: UnreadKey, values: Json): NearName | undefined => {
    if (comparisons > MAX_COMPARISONS) return undefined;
    const parent = path.slice(0, -1);
    const names = around.flatMap(({ children }) => [...children.keys()]);
    const declared =
      doubt === undefined ? [] : entriesAt(defaults, ...(parent as string[])).map(([name]) => name);
    comparisons += names.length + declared.length;
    const given = valueAt(values, ...parent);
    // Two keys that are given side by side are meant as two, unless it is sure that one has no use.
    const candidates = [...names, ...declared].filter(
      (name) => name !== ANY_KEY && (doubt === undefined || valueAt(given, name) === undefined),
    );
    return nearestValueName(String(path.at(-1)), new Set(candidates));
  };
  const hintFor = (key: UnreadKey, values: Json): Hint | undefined => {
    const near = nearTo(key, values);
    const rename: Hint | undefined = near && { type: 'rename', to: near.name };
    if (near !== undefined && near.cost <= 2) return known.nested(key.path) ?? rename;
    return known.nested(key.path) ?? rename ?? known.moved(key.path, key.value);
  };

  /** In doubt, a key is unused if it is a slip away from a known one, and did not reach the manifests. */
  const isSlip = (key: UnreadKey): boolean => {
    if (isOwn(key)) return false;
    const name = String(key.path.at(-1));
    if (key.doubt !== 'taken-whole' && known.nested(key.path) !== undefined) return !isRendered(name);
    const near = nearTo(key, config);
    if (near === undefined || near.cost > 2 || withoutDigits(near.name) === withoutDigits(name)) return false;
    return key.doubt === 'library' || !isRendered(name);
  };

  let readsItself: boolean | undefined;
  /** A library that only lends helpers to a chart reads few values, and what it reads shows in the manifests. */
  const escapesLibrary = (key: UnreadKey): boolean => {
    if (isDeclared(key) || LIBRARY_VALUE.test(String(key.path.at(-1)))) return false;
    if (readsItself === undefined) {
      const { unread, read } = unreadKeys(defaults, top, unseen);
      const left = unread.filter(
        ({ doubt, path }) => doubt === 'library' && !LIBRARY_VALUE.test(String(path.at(-1))),
      );
      readsItself = read >= MIN_OWN_READS && left.length <= read * MAX_LIBRARY_SHARE;
    }
    const texts = nodesOf(key.value).flatMap(({ value }) =>
      typeof value === 'string' && value !== '' ? [value] : [],
    );
    return readsItself && (texts.length === 0 || !texts.every(isRendered));
  };

  /** Of a subchart that is switched off, a record may keep no trace but its switch and its section. */
  const mayBeSubchart = (key: UnreadKey, values: Json): boolean => {
    if (!mayHideSubchart(chart)) return false;
    const { path, value } = key;
    if (path.length === 1 && path[0] === 'tags') return true;
    const isSwitch = value === false || valueAt(value, 'enabled') === false;
    if (isSwitch && isDeclared(key)) return isOwn(key) || hintFor(key, values) === undefined;
    return isSwitch && path.length === 1 && value !== false && hintFor(key, values) === undefined;
  };

  const judge = (values: JsonObject, isDefault: boolean): void => {
    let repeated: Set<string> | undefined;
    const holdsAnchor = (key: UnreadKey): boolean => {
      const { path } = key;
      if (!isDefault && release.anchorHolders !== undefined) {
        return release.anchorHolders.some((holder) => path.every((step, at) => step === holder[at]));
      }
      const name = String(path.at(-1));
      if (isNamedAsHolder(name)) return true;
      if (path.length > 1 || (!isDefault && isOwn(key))) return false;
      return (repeated ??= repeatedSections(values)).has(name) && (nearTo(key, values)?.cost ?? Infinity) > 2;
    };
    const passed = new Set<string>();
    const passOver = (path: Path, obstacle: Obstacle): void => {
      if (isDefault || top.whole || passed.has(path.join('\n'))) return;
      passed.add(path.join('\n'));
      judgement.unfollowed.push({ path, obstacle });
    };

    let reported: Path | undefined;
    for (const key of unreadKeys(values, top, unseen).unread) {
      const { path, value, doubt } = key;
      if (reported?.every((step, at) => step === path[at])) continue;
      // Null takes a default away, and an empty default that is given again asks for nothing.
      if (!isDefault && (value === null || (isEmpty(value) && isRestated(key) && !isUpgrade))) continue;
      if (isDefault && (doubt !== undefined || valueAt(config, ...path) !== undefined)) continue;
      if (doubt === undefined || isSlip(key) || (doubt === 'library' && escapesLibrary(key))) {
        if (holdsAnchor(key)) continue;
        if (mayBeSubchart(key, values)) passOver(path, 'subchart');
        else judgement.unused.push({ path, value, isDefault, hint: () => hintFor(key, values) });
        reported = path;
      } else if (doubt === 'subchart') {
        const section = unseen.find((usage) => usage.path.every((step, at) => step === path[at]));
        passOver(section?.path ?? path.slice(0, path.indexOf('global') + 1), 'subchart');
      } else if (doubt === 'library' && !LIBRARY_VALUE.test(String(path.at(-1)))) {
        passOver(path, 'library');
      } else if (doubt === 'handed-on') {
        passOver(path.slice(0, 1), 'library');
      }
    }
  };
  judge(config, false);
  if (forAuthor) judge(chart.values ?? {}, true);
  return judgement;
}

function withoutDigits(name: string): string {
  return name.replace(/\d/g, '');
}
