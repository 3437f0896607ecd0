import { failureOf } from '../check/failure.js';
import { unchecked, type Unchecked } from '../check/verdict.js';
import { groupKindOf } from '../manifest/manifest.js';
import { BrokenCrdError, CRD_TYPE, defineCrd, isCrd } from '../schema/crd.js';
import type { KindDefinition } from '../schema/kind.js';
import { readInputs } from './files.js';

/** Reads the paths given with `--crds`. Their other objects are ignored, so an operator's whole manifest will do. */
export async function loadCrds(
  paths: readonly string[],
): Promise<{ crds: KindDefinition[]; faults: Unchecked[] }> {
  const crds = new Map<string, KindDefinition>();
  const faults: Unchecked[] = [];
  for (const path of paths) {
    let found = 0;
    for (const document of await readInputs([path], () => undefined)) {
      const { place } = document;
      if (
        document.status === 'other' ||
        (document.status === 'manifest' && document.type.kind !== CRD_TYPE.kind)
      )
        continue;
      found++;
      try {
        if (document.status !== 'manifest') throw new BrokenCrdError(document.reason);
        if (!isCrd(document))
          throw new BrokenCrdError(`broken CRD: its apiVersion must be ${CRD_TYPE.group}/v1`);
        const definition = defineCrd(document.object);
        crds.set(groupKindOf(definition), definition);
      } catch (error) {
        faults.push(
          error instanceof BrokenCrdError
            ? unchecked(place, 'unreadable', error.message)
            : failureOf(place, error),
        );
      }
    }
    if (found === 0)
      faults.push(unchecked({ file: path }, 'unreadable', 'given with --crds, but holds no CRD'));
  }
  return { crds: [...crds.values()], faults };
}
