import { NotRunError, STEPS_PER_ERROR, type Budget } from '../../cel/budget.js';
import type { Json } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { schemasAlong, type Compiled, type Schema } from '../../schema/schema.js';
import type { Fate, Refuse } from '../refusal.js';

/** What one check of one value may take: a quarter of a second, and 40 MB. */
const STEPS_PER_CHECK = 5_000_000;

/** The validation of one custom resource, as a create. */
export interface Validation {
  root: Schema;
  budget: Budget;
  serverSideApply: boolean;
  /** What was reported as not run, since once for an object is enough. */
  notRun: Set<string>;
}

/** Runs a check within the budget. If it cannot be run, that is reported. */
export function attempt(
  refuse: Refuse,
  { budget, notRun }: Validation,
  path: Path,
  sort: 'values' | 'required' | 'rules',
  check: () => void,
): void {
  const decline = (reason: string): void => {
    if (notRun.has(sort + reason)) return;
    notRun.add(sort + reason);
    refuse({ path: [...path], fault: { type: 'not-run', reason }, fate: 'tolerated' });
  };
  try {
    if (budget.isSpent) decline('the rules before it have used up the time for them');
    else budget.within(STEPS_PER_CHECK, check);
  } catch (error) {
    if (!(error instanceof NotRunError)) throw error;
    budget.charge(STEPS_PER_ERROR);
    decline(error.message);
  }
}

/** The fate of a flaw that more fields or entries could mend, in the value at a path. */
export function fateUnlessMerged({ root }: Validation, path: Path, value: Json): Fate {
  const isReplacedWhole = ({ items, listKeys }: Schema): boolean =>
    items !== undefined && listKeys === undefined;
  return typeof value !== 'object' || schemasAlong(root, path).some(isReplacedWhole)
    ? 'refused'
    : 'refused-unless-merged';
}

/** Whether the server drops it before it validates. */
export function isStatusApart({ root }: Validation, path: Path): boolean {
  return path[0] === 'status' && root.constraints?.statusApart === true;
}

/** What is compiled from a source, which is kept with the schema. */
export function kept<Form>({ root }: Validation, shelf: keyof Compiled, source: string, empty: Form): Form {
  root.compiled ??= { patterns: new Map(), rules: new Map() };
  const forms = root.compiled[shelf];
  if (!forms.has(source)) forms.set(source, empty);
  return forms.get(source) as Form;
}
