// What Go prints for a value that a template did not expect, and what a function prints when it fails.
import { chartsOf } from '../helm/chart-tree.js';
import { textOf, type Release } from '../helm/release.js';
import type { Json } from '../manifest/json.js';
import { MAX_DEPTH } from '../manifest/limits.js';
import type { Manifest } from '../manifest/manifest.js';
import type { Path } from '../manifest/path.js';
import { nodesOf } from './value-tree.js';

const KINDS = ['verb', 'nothing', 'map', 'exponent'] as const;

export type GarbleKind = (typeof KINDS)[number];

export interface Garble<Kind = GarbleKind | 'error'> {
  kind: Kind;
  text: string;
}

/** A group for each kind. Go writes a number with an exponent from a million up. */
const GARBLE =
  /(%!\w?\((?:<nil>|MISSING|NOVERB|EXTRA |[\w[\] {}]{1,40}=))|(<no value>|<nil>)|(?<![\w.])(map\[(?:\](?!\w)|[\w./-]{1,320}:))|(?<![\w.+/])([1-9](?:\.\d{1,20})?e\+(?:0[6-9]|1\d|20))(?!\d)/g;
const SIGN = /%!|<n|map\[|e\+/;

export function garbleIn(text: string): Garble<GarbleKind>[] {
  if (!SIGN.test(text)) return [];
  return [...text.matchAll(GARBLE)]
    .map((match) => ({ kind: KINDS.find((_, at) => match[at + 1]) ?? 'verb', text: match[0] }))
    .filter((garble) => garble.kind !== 'exponent' || Number.isInteger(Number(garble.text)));
}

/** The functions of Helm and Sprig that give their error as their result, and how that text begins. */
const ERROR_TEXTS: readonly [from: string, text: RegExp][] = [
  ['b64dec', /illegal base64 data at input byte \d/],
  ['b32dec', /illegal base32 data at input byte \d/],
  ['fromYaml', /error converting YAML to JSON: |error unmarshaling JSON: /],
  [
    'fromJson',
    /invalid character '.{1,6}' (?:looking for|after|in literal) |unexpected end of JSON input|json: cannot unmarshal \w+ into Go /,
  ],
  ['fromToml', /toml: line \d+[: ]/],
  ['toToml', /toml: cannot encode /],
  ['bcrypt', /failed to encrypt string with bcrypt: /],
  ['derivePassword', /cannot find password template /],
];
const ERROR_SIGN = new RegExp(ERROR_TEXTS.map(([, { source }]) => source).join('|'));

export function errorTextsIn(text: string): (Garble & { from: string })[] {
  if (!ERROR_SIGN.test(text)) return [];
  return ERROR_TEXTS.flatMap(([from, pattern]) => {
    const found = pattern.exec(text)?.[0];
    return found === undefined ? [] : [{ kind: 'error', text: found, from }];
  });
}

/** Visits each string of a manifest, and decodes a Secret's data. Copy the path to keep it. */
export function visitTexts(
  { apiVersion, type, object }: Manifest,
  onText: (text: string, path: Path) => void,
): void {
  const isSecret = apiVersion === 'v1' && type.kind === 'Secret';
  const path: (string | number)[] = [];
  const enter = (step: string | number, child: Json | undefined): void => {
    path.push(step);
    visit(child);
    path.pop();
  };
  const visit = (value: Json | undefined): void => {
    if (typeof value === 'string') {
      onText(isSecret && path[0] === 'data' ? textOf(value) : value, path);
    } else if (typeof value === 'object' && value !== null && path.length < MAX_DEPTH) {
      if (Array.isArray(value)) for (let index = 0; index < value.length; index++) enter(index, value[index]);
      else for (const key in value) enter(key, value[key]);
    }
  };
  visit(object);
}

/** Tells whether a release's chart or values hold such a text themselves. They are read when first asked. */
export function ownTextOf(release: Release): (garble: Garble) => boolean {
  let own: Set<string> | undefined;
  const read = (): Set<string> => {
    const charts = chartsOf(release).flatMap(({ chart }) => chart ?? []);
    const files = charts.flatMap((chart) => [...(chart.templates ?? []), ...(chart.files ?? [])]);
    const strings = [release.config, ...charts.map(({ values }) => values)]
      .flatMap(nodesOf)
      .flatMap(({ value }) => (typeof value === 'string' ? [value] : []));
    return new Set(
      [...files.map(({ data }) => textOf(data)), ...strings]
        .flatMap((text): Garble[] => [...garbleIn(text), ...errorTextsIn(text)])
        .map(({ text }) => text),
    );
  };
  return ({ text }) => (own ??= read()).has(text);
}
