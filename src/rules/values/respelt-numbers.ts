// A tag or version that YAML reads as a number, so that `1.10` is printed as `1.1`.
import type { Release } from '../../helm/release.js';
import { stringAt, valueAt, type Json } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { nodesOf, pathOf, type ValueNode } from '../../templates/value-tree.js';

const VERSIONS = ['tag', 'version'];
/** The last words of keys whose value is a name. For an amount such as `cpu: 0.50` the spelling does not matter. */
const NAMES = [...VERSIONS, 'revision', 'commit', 'sha', 'id'];

export interface RespeltNumber {
  path: Path;
  /** Its file shows that it was spelt otherwise. A record holds only the number. */
  isCertain: boolean;
}

/** Those of `values` that the release prints. */
export function respeltNumbers(release: Release, values: Json, defaults: Json): RespeltNumber[] {
  let printed: Set<string> | undefined;
  const isPrinted = (value: number): boolean => (printed ??= numbersIn(release)).has(String(value));

  return nodesOf(values).flatMap((node): RespeltNumber[] => {
    const { value } = node;
    if (typeof value !== 'number') return [];
    const word = lastWordOf(node);
    if (!NAMES.includes(word) || !isPrinted(value)) return [];
    const path = pathOf(node);
    const spelling = release.spellingOf?.(path);
    if (spelling !== undefined) return spelling === String(value) ? [] : [{ path, isCertain: true }];
    // 1.1 may have been 1.10, but 1.25 was hardly 1.250.
    const mayHaveLostZero = VERSIONS.includes(word) && /^\d+\.\d$/.test(String(value));
    const declared = valueAt(defaults, ...path) ?? null;
    const wantsText = typeof declared === 'string' || (declared === null && word === 'tag');
    return mayHaveLostZero && wantsText ? [{ path, isCertain: false }] : [];
  });
}

/** An environment variable has its name beside its value. */
function lastWordOf({ step, parent }: ValueNode): string {
  const key = (step === 'value' ? stringAt(parent?.value, 'name') : undefined) ?? String(step);
  return (/([A-Z]?[a-z]+|[A-Z]+)$/.exec(key.slice(-20))?.[0] ?? '').toLowerCase();
}

function numbersIn({ manifest, hooks }: Release): Set<string> {
  const texts = [manifest, ...(hooks ?? []).map((hook) => hook.manifest)];
  const numbers = new Set<string>();
  for (const text of texts)
    for (const [number] of text?.matchAll(/\d+(?:\.\d+)*/g) ?? []) numbers.add(number);
  return numbers;
}
