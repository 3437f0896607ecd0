import { LRUCache } from 'lru-cache';
import { parseJson, stringAt, type Json } from './json.js';
import { MIB } from './limits.js';
import { mayHaveAlias, parseYaml, type ParsedYaml } from './yaml.js';

const MAX_BYTES = 32 * MIB;
// V8 hashes a long text by its length alone, so a lookup may compare it with every entry.
const MAX_ENTRIES = 200;
const KEEP_MS = 60_000;
const NODE_BYTES = 100;

/**
 * A `parseYaml` that keeps what it made of CRDs: they are most of a large release, and the same in each.
 * Callers share the objects, and must hold every text to the same limit.
 */
export function cachingCrds(): typeof parseYaml {
  const cache = new LRUCache<string, ParsedYaml>({
    max: MAX_ENTRIES,
    maxSize: MAX_BYTES,
    sizeCalculation: ({ value }, text) => 3 * text.length + NODE_BYTES * countNodes(value),
    ttl: KEEP_MS,
    ttlAutopurge: true,
  });
  return (text, maxNodes) => {
    const known = cache.get(text);
    if (known !== undefined) return known;
    const parsed = parseYaml(text, maxNodes);
    const isCrd = stringAt(parsed.value, 'kind') === 'CustomResourceDefinition';
    // A copy writes out every alias, so a small text could become a huge one.
    if (!isCrd || parsed.sourceMap !== undefined || mayHaveAlias(text)) return parsed;
    // A string that was cut from a release keeps all of it in memory, Secrets included, and a copy does not.
    const copy = { value: parseJson(JSON.stringify(parsed.value)) };
    cache.set(structuredClone(text), copy);
    return copy;
  };
}

function countNodes(value: Json | undefined): number {
  if (typeof value !== 'object' || value === null) return 1;
  return Object.values(value).reduce<number>((sum, child) => sum + countNodes(child), 1);
}
