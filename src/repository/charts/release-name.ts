// The name that `check` gives a release which has none.
import { stringAt, valueAt } from '../../manifest/json.js';
import type { Manifest } from '../../manifest/manifest.js';
import type { Problem } from '../../rules/problem.js';

/** As `helm template` has it. */
export const MADE_UP_NAME = 'release-name';

/** Whether a text is refused for a length that it would not have under a shorter release name. */
export function restsOnMadeUpName({ object }: Manifest, { path, fault }: Problem): boolean {
  const demand = fault.type === 'invalid' ? fault.demand : fault.type === 'broken' ? fault.rule : '';
  const limit = Number(/at most (\d+) (characters|letters|bytes)/.exec(demand)?.[1]);
  const text = stringAt(valueAt(object, ...path)) ?? '';
  const shortest = text.replaceAll(MADE_UP_NAME, 'a');
  // A text that `trunc` cut to the limit may end in a dash.
  const isTooLong = text.length > limit || (text.length === limit && /[-._]$/.test(text));
  return isTooLong && shortest !== text && shortest.length <= limit;
}
