// What a file says of other files and objects. It is read loosely, since a name that is taken in vain costs only time.
import { isObject, stringAt, type Json } from '../../manifest/json.js';
import { holdsPlaceholder } from '../../manifest/placeholders.js';
import { REFERRED_TO } from '../selection.js';
import { orNone, parseSources } from '../sources.js';

/** The fields by which Flux, Argo CD, kustomize and Helm name a source, values, variables or a chart. */
const REFERRING =
  /valuesFrom|substituteFrom|[sS]ourceRef|chartRef|[vV]alues?Files?|fileParameters|helmCharts|dependencies|\bchart\b|\bsources?\b|drySource/;

/** A text in a YAML file, and the keys that lead to it, joined by dots. */
export interface Leaf {
  keys: string;
  text: string;
}

export function documentsIn(text: string): Json[] {
  return orNone(() => parseSources(text, () => ({ file: '' }))).flatMap(({ value }) => [value ?? null]);
}

export function leavesOf(value: Json | undefined, keys = ''): Leaf[] {
  if (typeof value === 'string') return [{ keys, text: value }];
  if (Array.isArray(value)) return value.flatMap((item) => leavesOf(item, keys));
  return isObject(value)
    ? Object.entries(value).flatMap(([key, child]) => leavesOf(child, `${keys}.${key}`))
    : [];
}

/** The names of the sources, ConfigMaps and Secrets that a text defines, patches or generates. */
export function namesDefinedIn(text: string): string[] {
  if (!REFERRED_TO.test(text) && !text.includes('Generator')) return [];
  return documentsIn(text).flatMap((document) => {
    const isReferredTo = REFERRED_TO.test(`kind: ${stringAt(document, 'kind') ?? ''}`);
    return leavesOf(document)
      .filter(({ keys }) =>
        /^\.(metadata|spec\.artifacts)\.name$/.test(keys)
          ? isReferredTo
          : /Generator\.name$|^\.items\.metadata\.name$/.test(keys),
      )
      .map((leaf) => leaf.text);
  });
}

/** Tells whether a text may refer to an object, chart or file of some name. */
export function referencesIn(text: string): (name: string) => boolean {
  if (!REFERRING.test(text)) return () => false;
  const hasVariables = holdsPlaceholder(text);
  let words: string[] | undefined;
  return (name) => {
    if (!hasVariables && !holdsPlaceholder(name) && !text.includes(name)) return false;
    words ??= leavesOf(documentsIn(text))
      // A patch holds its fields in a text.
      .filter(
        (leaf) => REFERRING.test(leaf.keys) || (leaf.keys.includes('patch') && REFERRING.test(leaf.text)),
      )
      .filter(
        ({ keys }) =>
          !/\.(values|valuesObject|valuesInline|parameters)(\.|$)|\.(kind|namespace|version|tag|url)$/.test(
            keys,
          ),
      )
      .flatMap((leaf) => [leaf.text, ...leaf.text.split(/[\s/"',[\]]+/)]);
    return words.some((word) => mayBeSame(word, name));
  };
}

function mayBeSame(a: string, b: string): boolean {
  const fits = (pattern: string, name: string): boolean =>
    holdsPlaceholder(pattern) &&
    name.startsWith(pattern.slice(0, pattern.indexOf('${'))) &&
    name.endsWith(pattern.slice(pattern.lastIndexOf('}') + 1));
  return a === b || fits(a, b) || fits(b, a);
}
