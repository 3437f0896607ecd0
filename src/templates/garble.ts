// What Go prints for a value that a template did not expect.
import { chartsOf } from '../helm/chart-tree.js';
import { textOf, type Release } from '../helm/release.js';
import { nodesOf } from './value-tree.js';

const KINDS = ['verb', 'nothing', 'map', 'exponent'] as const;

export interface Garble {
  kind: (typeof KINDS)[number];
  text: string;
}

/** A group for each kind. Go writes a number with an exponent from a million up. */
const GARBLE =
  /(%!\w?\((?:<nil>|MISSING|NOVERB|EXTRA |[\w[\] {}]{1,40}=))|(<no value>|<nil>)|(?<![\w.])(map\[(?:\](?!\w)|[\w./-]{1,320}:))|(?<![\w.+/])([1-9](?:\.\d{1,20})?e\+(?:0[6-9]|1\d|20))(?!\d)/g;
const SIGN = /%!|<n|map\[|e\+/;

export function garbleIn(text: string): Garble[] {
  if (!SIGN.test(text)) return [];
  return [...text.matchAll(GARBLE)]
    .map((match) => ({ kind: KINDS.find((_, at) => match[at + 1]) ?? 'verb', text: match[0] }))
    .filter((garble) => garble.kind !== 'exponent' || Number.isInteger(Number(garble.text)));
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
      [...files.map(({ data }) => textOf(data)), ...strings].flatMap(garbleIn).map(({ text }) => text),
    );
  };
  return ({ text }) => (own ??= read()).has(text);
}
