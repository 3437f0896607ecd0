// A cache can be a moment behind, so a denial or a missing schema rests on a fresh read.
import { groupKindOf, type TypeName } from '../manifest/manifest.js';
import { memoise } from '../manifest/memoise.js';
import { errorsOf } from './decide.js';
import { gapOf } from './failure.js';
import { inspect, toInspected } from './inspect.js';
import type { Inspected, Run } from './run.js';
import type { Gap } from './verdict.js';

/** Gives the same items, with those inspected again whose kind has changed. */
export async function confirmSchemas(items: Inspected[], run: Run): Promise<Inspected[]> {
  const { reread } = run.schemas;
  const restsOnSchema = (item: Inspected): boolean =>
    item.object?.isOwnKind === false && (item.gap?.cause === 'no-schema' || errorsOf(item, run).length > 0);
  const inDoubt = new Set(reread && items.filter(restsOnSchema));
  if (reread === undefined || inDoubt.size === 0) return items;

  const currentKind = memoise(
    (type: TypeName) => run.patience.ask(() => Promise.allSettled([reread(type)])),
    (type) => `${groupKindOf(type)}/${type.version}`,
  );
  const confirmed = async (item: Inspected): Promise<Inspected> => {
    const { manifest, defect, kubeVersion, kind: cached } = item.object ?? {};
    if (manifest === undefined || !inDoubt.has(item)) return item;
    const answer = await currentKind(manifest.type);
    const failed = (gap: Gap): Inspected => ({ ...toInspected(item.subject), gap });
    // A built-in schema changes only with the API server, so a late answer takes no denial away.
    if ('unread' in answer)
      return cached?.source === 'builtin' ? item : failed({ cause: 'unavailable', reason: answer.unread });
    const [read] = answer.value;
    if (read.status === 'rejected') return failed(gapOf(read.reason));
    return read.value === cached
      ? item
      : inspect({ document: manifest, kind: read.value, defect, kubeVersion }, run);
  };
  return Promise.all(items.map(confirmed));
}
