import { failureOf } from '../pipeline/failure.js';
import { unchecked, type Unchecked } from '../pipeline/verdict.js';
import { crdSet } from '../schema/crd-set.js';
import { BrokenCrdError, CRD_TYPE, isCrd } from '../schema/crd.js';
import type { KindDefinition } from '../schema/kind.js';
import { readInputs } from './read-files.js';

/** Reads the paths given with `--crds`. Their other objects are ignored, so an operator's whole manifest will do. */
export async function loadCrds(
  paths: readonly string[],
): Promise<{ crds: KindDefinition[]; faults: Unchecked[] }> {
  const crds = crdSet();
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
        const defect = crds.add(document);
        if (defect !== undefined) throw new BrokenCrdError(`broken CRD: ${defect}`);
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
  return { crds: crds.sound(), faults };
}
