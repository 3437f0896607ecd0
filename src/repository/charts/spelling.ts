import { valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { parseYaml } from '../../manifest/yaml.js';
import { lineReader } from '../sources.js';
import type { ChartPlaces } from './places.js';

const NUMBER = /(?<=:\s+(?:&\S+\s+)?)\d{1,30}(?:\.\d{0,30})?(?:e\d{1,2})?(?=\s*(?:$|[#,}]))/gi;

/**
 * Tells how the number at a path of the values is written in its file, such as `1.10`. Parsing loses that, and so
 * does kustomize. Gives nothing unless the value's line has the number, and only in one spelling.
 */
export function spellingIn(
  { ofValue }: ChartPlaces,
  values: JsonObject,
  defaults: Json | undefined,
): (path: Path) => string | undefined {
  const lineAt = lineReader();
  return (path) => {
    const value = valueAt(values, ...path) ?? valueAt(defaults, ...path);
    const written = lineAt(ofValue(path)).replace(/\s#.*/, '').match(NUMBER) ?? [];
    const [first, ...others] = new Set(written.filter((text) => parseYaml(text).value === value));
    return others.length === 0 ? first : undefined;
  };
}
