// A catalogue has one release of each CRD, and the cluster may have a later one, with more fields and values.
import type { Path } from '../manifest/path.js';
import type { Problem } from '../rules/problem.js';
import type { Kind } from '../schema/kind.js';
import { schemaAt } from '../schema/schema.js';

/** Whether a later release of the CRD may well take it. `all` are the problems of the same object. */
export function mayBeNewerThanCatalogue(problem: Problem, all: readonly Problem[], kind: Kind): boolean {
  if (!kind.isCatalogued) return false;
  const { fault, path } = problem;
  if (path[0] === 'metadata') return false;
  if (fault.type === 'undeclared') return isNewField(problem);
  if (fault.type !== 'invalid' && fault.type !== 'broken') return false;
  if (isEnum(kind, path)) return problem.hint?.() === undefined;
  // A rule such as "exactly one provider" fails because the new one was dropped first.
  return all.some((other) => path.every((step, at) => step === other.path[at]) && isNewField(other));
}

/** That a field of this name exists elsewhere says little, since CRDs reuse names. A near spelling says much. */
function isNewField({ fault, hint }: Problem): boolean {
  return fault.type === 'undeclared' && !['rename', 'nest'].includes(hint?.()?.type ?? '');
}

function isEnum(kind: Kind, path: Path): boolean {
  const root = kind.schemaOf(kind.versions[0]?.name ?? '');
  const schema = root && schemaAt(root, path);
  return typeof schema === 'object' && schema.constraints?.enum !== undefined;
}
