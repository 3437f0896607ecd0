// What the rules that validate a custom resource share: one budget for each set of manifests.
import { Budget } from '../cel/budget.js';
import { minorOf } from '../schema/kube-versions.js';
import type { Validation } from '../validation/custom/validation.js';
import { installerOf, usesServerSideApply, type Origin } from './origin.js';
import type { Inspection } from './rule.js';

const STEPS_PER_SET = 40_000_000;
/** Files have no limit on their number, so each object in them brings its own. */
const STEPS_PER_OBJECT_IN_FILES = 100_000;

// Each entry lives only as long as its key.
const budgets = new WeakMap<Origin, Budget>();
const validations = new WeakMap<Inspection, Validation>();

export function validationOf(inspection: Inspection): Validation {
  let validation = validations.get(inspection);
  if (validation !== undefined) return validation;
  const { origin, schema, kind, manifest } = inspection;
  const budget = budgets.get(origin) ?? new Budget(STEPS_PER_SET);
  budgets.set(origin, budget);
  if (origin.type === 'files') budget.add(STEPS_PER_OBJECT_IN_FILES);
  validation = {
    root: schema,
    budget,
    minor: minorOf(inspection.kubeVersion),
    serverSideApply: usesServerSideApply(origin),
    replacesLists:
      origin.type === 'release' && !usesServerSideApply(origin) && installerOf(origin)?.engine !== 'nelm',
    hasStatus: kind.versions.some(({ name, hasStatus }) => hasStatus && name === manifest.type.version),
    notRun: new Set(),
  };
  validations.set(inspection, validation);
  return validation;
}
