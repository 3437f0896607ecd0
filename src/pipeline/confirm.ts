// The fifth stage, and the only one that asks the cluster anew: a cache can be a moment behind.
import { groupKindOf, type TypeName } from '../manifest/manifest.js';
import { mayDeny } from './decide.js';
import { gapOf } from './failure.js';
import { inspect } from './inspect.js';
import { once } from './once.js';
import type { Inspected, Run } from './run.js';

/** Reads the schema again for each object that may be denied or has none, and inspects it again if that changed. */
export function confirm(items: Inspected[], run: Run): Inspected[] | Promise<Inspected[]> {
  const { reread } = run.schemas;
  const isInDoubt = (item: Inspected): boolean =>
    item.manifest !== undefined && !item.isOwnKind && (item.gap?.cause === 'no-schema' || mayDeny(item, run));
  const inDoubt = new Set(reread && items.filter(isInDoubt));
  if (reread === undefined || inDoubt.size === 0) return items;

  const currentKind = once(
    (type: TypeName) => reread(type),
    (type) => `${groupKindOf(type)}/${type.version}`,
  );
  return Promise.all(
    items.map(async (item) => {
      const { manifest, defect, foundInSet, hookWrites } = item;
      if (manifest === undefined || !inDoubt.has(item)) return item;
      try {
        const kind = await currentKind(manifest.type);
        if (kind === item.kind) return item;
        return { ...inspect({ document: manifest, kind, defect }, run), foundInSet, hookWrites };
      } catch (error) {
        return { subject: item.subject, found: [], gap: gapOf(error) };
      }
    }),
  );
}
