// Decides which of the keys that no template reads by name are surely unused.
import { chartsOf } from '../../helm/chart-tree.js';
import type { Release } from '../../helm/release.js';
import { hasTooManyValues, isBlank, nodesOf } from '../../templates/value-tree.js';
import { valueAt, type JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import type { Hint } from '../hints/hint.js';
import { isNamedAsHolder, repeatedSections } from './anchor-holders.js';
import { evidenceOf, type Evidence } from './evidence.js';
import { splitOffIn } from './split-off.js';
import { mayHideSubchart } from './subchart-sections.js';
import { unreadKeys, type UnreadKey } from './unread-keys.js';
import { SLIP_COST } from './value-hints.js';

export interface UnusedValue {
  path: Path;
  isDefault: boolean;
  /** Its key is likely a piece of another value. */
  isSplitOff: boolean;
  hint: () => Hint | undefined;
}

export type Obstacle =
  'subchart' | 'switched-off' | 'library' | 'templates' | 'printed' | 'computed' | 'size';

export interface Unfollowed {
  path: Path;
  obstacle: Obstacle;
}

/** What library charts read by convention, though the charts that call them often declare none of it. */
const LIBRARY_VALUE = /Override$|^(kubeVersion|apiVersions|commonLabels|commonAnnotations)$/;
/** What charts call the condition of a subchart. */
const SWITCHES = ['enabled', 'enable', 'install', 'create', 'deploy'];
const MIN_OWN_READS = 20;
const MAX_LIBRARY_SHARE = 0.1;

/** With `forAuthor`, the chart's own defaults are judged too. */
export function judgeValues(
  release: Release,
  forAuthor = false,
): { unused: UnusedValue[]; unfollowed: Unfollowed[] } {
  const config = release.config ?? {};
  if (isBlank(config) && (!forAuthor || isBlank(release.chart?.values)))
    return { unused: [], unfollowed: [] };
  const charts = chartsOf(release);
  if (hasTooManyValues(release, charts)) return { unused: [], unfollowed: [{ path: [], obstacle: 'size' }] };

  const evidence = evidenceOf(release, charts);
  const { top, isFollowed } = evidence;
  const { unused, unfollowed } = judgeGiven(config, evidence);
  return {
    unused: forAuthor ? [...unused, ...judgeDefaults(evidence)] : unused,
    unfollowed: top.whole ? [{ path: [], obstacle: isFollowed ? 'printed' : 'templates' }] : unfollowed,
  };
}

function judgeGiven(
  config: JsonObject,
  evidence: Evidence,
): { unused: UnusedValue[]; unfollowed: Unfollowed[] } {
  const { release, top, unseen, isDeclared, isSurelyDeclared, hintFor } = evidence;
  const unused: UnusedValue[] = [];
  const unfollowed = new Map<string, Unfollowed>();
  const holdsAnchor = holdersIn(config, release.anchorHolders, evidence);
  const splitOff = splitOffIn(config);
  const isSplitOff = (key: UnreadKey): boolean =>
    key.path.length === 1 &&
    !isSurelyDeclared(key) &&
    splitOff(String(key.path[0])) &&
    hintFor(key) === undefined;
  const passOver = (key: UnreadKey, path: Path, obstacle: Obstacle): void => {
    const shown = isSplitOff(key) ? [] : path;
    unfollowed.set(shown.join('\n'), { path: shown, obstacle });
  };
  const onlyLends = top.handedOn && libraryOnlyLends(evidence);

  let settled: Path | undefined;
  for (const key of unreadKeys(config, top, unseen).unread) {
    const { path, indirectUse } = key;
    if (asksForNothing(key, evidence)) continue;
    if (settled?.every((step, at) => step === path[at])) continue;
    const isConventional = indirectUse?.cause === 'library' && isLibraryValue(key);
    const escapes =
      indirectUse?.cause === 'library' &&
      onlyLends &&
      !isConventional &&
      !isDeclared(key) &&
      !shows(key, evidence);
    if (indirectUse === undefined || escapes || isSlip(key, evidence)) {
      settled = path;
      if (mayBeSubchart(key, evidence)) passOver(key, path, 'switched-off');
      else if (!holdsAnchor(key))
        unused.push({ path, isDefault: false, isSplitOff: isSplitOff(key), hint: () => hintFor(key) });
    } else if (indirectUse.cause === 'taken-whole') {
      // Only the top level gets a note. A lower map that is taken whole, such as `podLabels`, is meant to take any key.
      if (indirectUse.depth === 0) passOver(key, path.slice(0, 1), 'computed');
    } else if (!isConventional) {
      const section = indirectUse.cause === 'library' ? path : path.slice(0, indirectUse.depth);
      passOver(key, section, indirectUse.cause === 'subchart' ? 'subchart' : 'library');
    }
  }
  return { unused, unfollowed: [...unfollowed.values()] };
}

function judgeDefaults(evidence: Evidence): UnusedValue[] {
  const { release, top, unseen, hintFor } = evidence;
  const own = release.chart?.values ?? {};
  const holdsAnchor = holdersIn(own, undefined, { ...evidence, isSurelyDeclared: () => false });
  return unreadKeys(own, top, unseen)
    .unread.filter(
      (key) => key.indirectUse === undefined && valueAt(release.config, ...key.path) === undefined,
    )
    .filter((key) => !holdsAnchor(key) && !mayBeSubchart(key, evidence))
    .map((key) => ({ path: key.path, isDefault: true, isSplitOff: false, hint: () => hintFor(key, own) }));
}

/** Null takes a default away, and an empty value in place of an empty default changes nothing. */
function asksForNothing(key: UnreadKey, { defaults, isSurelyDeclared, nearTo }: Evidence): boolean {
  if (key.value === null) return true;
  const isRestated = isBlank(key.value) && isBlank(valueAt(defaults, ...key.path));
  return isRestated && (isSurelyDeclared(key) || nearTo(key) === undefined);
}

function isLibraryValue({ path }: UnreadKey): boolean {
  return LIBRARY_VALUE.test(String(path.at(-1)));
}

/** A key with an indirect use is unused all the same if it is one letter from a known key, and is not in the manifests. */
function isSlip(key: UnreadKey, { isSurelyDeclared, isDotted, nearTo, isRendered }: Evidence): boolean {
  if (isSurelyDeclared(key)) return false;
  const name = String(key.path.at(-1));
  const cause = key.indirectUse?.cause;
  // In a map that is printed, such as an ini file's, a dot may be meant.
  if (cause !== 'taken-whole' && isDotted(key)) return !isRendered(name);
  const near = nearTo(key);
  if (near === undefined || near.cost > SLIP_COST) return false;
  const isNumbered = near.name.replace(/\d/g, '') === name.replace(/\d/g, '');
  return !isNumbered && (cause === 'library' || !isRendered(name));
}

/** A chart that reads nearly all of its defaults itself takes only helpers from its library. */
function libraryOnlyLends({ defaults, top, unseen }: Evidence): boolean {
  const { unread, read } = unreadKeys(defaults, top, unseen);
  const left = unread.filter((key) => key.indirectUse?.cause === 'library' && !isLibraryValue(key));
  return read >= MIN_OWN_READS && left.length <= read * MAX_LIBRARY_SHARE;
}

/** Whether the value may be what the manifests show, so that something has read it. */
function shows(key: UnreadKey, { isRendered }: Evidence): boolean {
  const texts = nodesOf(key.value).flatMap(({ value }) =>
    typeof value === 'string' && value !== '' ? [value] : [],
  );
  return texts.length > 0 && texts.every(isRendered);
}

/** Of a subchart that is switched off, a record may keep no trace but its switch and its section. */
function mayBeSubchart(
  key: UnreadKey,
  { release, isDeclared, isSurelyDeclared, hintFor }: Evidence,
): boolean {
  if (!mayHideSubchart(release.chart ?? {})) return false;
  const { path, value } = key;
  if (path.length === 1 && path[0] === 'tags') return true;
  const isOffSection = SWITCHES.some((name) => valueAt(value, name) === false);
  if (value !== false && !isOffSection) return false;
  // Only Chart.lock proves that some subchart is off. Without it, the key must surely be one of the chart's defaults.
  if (release.chart?.lock ? isDeclared(key) : isSurelyDeclared(key)) return true;
  return (isDeclared(key) || (isOffSection && path.length === 1)) && hintFor(key) === undefined;
}

/** `holders` are the keys that hold an anchor, where the values' file is at hand to tell. */
function holdersIn(
  values: JsonObject,
  holders: readonly Path[] | undefined,
  { isSurelyDeclared, nearTo }: Evidence,
): (key: UnreadKey) => boolean {
  if (holders !== undefined) {
    const paths = new Set(holders.flatMap((path) => path.map((_, at) => path.slice(0, at + 1).join('\n'))));
    return ({ path }) => paths.has(path.join('\n'));
  }
  let repeated: Set<string> | undefined;
  return (key) => {
    const name = String(key.path.at(-1));
    if (isNamedAsHolder(name)) return true;
    if (key.path.length > 1 || isSurelyDeclared(key)) return false;
    return (repeated ??= repeatedSections(values)).has(name) && (nearTo(key)?.cost ?? Infinity) > SLIP_COST;
  };
}
