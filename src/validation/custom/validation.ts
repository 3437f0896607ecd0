import { NotRunError, STEPS_PER_ERROR, type Budget } from '../../cel/budget.js';
import type { Pattern } from '../../cel/pattern.js';
import type { Compile, Program } from '../../cel/program.js';
import type { Json } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { schemasAlong, type Schema } from '../../schema/schema.js';
import type { Fate, Refuse } from '../refusal.js';

/** What one check of one value may take: a quarter of a second, and 40 MB. */
const STEPS_PER_CHECK = 5_000_000;
const STEPS_TO_BEGIN = 4;

/** The validation of one custom resource, as a create. */
export interface Validation {
  root: Schema;
  budget: Budget;
  /** The cluster's minor version, or NaN. */
  minor: number;
  serverSideApply: boolean;
  /** The client sends a JSON merge patch, in which even a keyed list replaces the stored one. */
  replacesLists: boolean;
  /** `status` is a subresource, which a write of the object leaves alone. */
  hasStatus: boolean;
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
    if (!budget.trySpend(STEPS_TO_BEGIN)) decline('the rules before it have used up the time for them');
    else budget.within(STEPS_PER_CHECK, check);
  } catch (error) {
    if (!(error instanceof NotRunError)) throw error;
    budget.charge(STEPS_PER_ERROR);
    decline(error.message);
  }
}

/** The fate of a flaw that more fields or entries could mend, in the value at a path. */
export function fateUnlessMerged({ root, replacesLists }: Validation, path: Path, value: Json): Fate {
  const isReplacedWhole = ({ items, listKeys }: Schema): boolean =>
    items !== undefined && (replacesLists || listKeys === undefined);
  return typeof value !== 'object' || schemasAlong(root, path).some(isReplacedWhole)
    ? 'refused'
    : 'refused-unless-merged';
}

/** Whether a path lies in a status that is a subresource, which the server drops before it validates. */
export function isStatusApart({ hasStatus }: Validation, path: Path): boolean {
  return hasStatus && path[0] === 'status';
}

/** What is compiled for one version of a kind. A CRD repeats a few sources many times. */
interface Compiled {
  patterns: Map<string, Pattern>;
  rules: Map<string, { program?: Program }>;
  compileRule?: Compile;
}

export function compiledFor({ root }: Validation): Compiled {
  return (root.compiled ??= { patterns: new Map(), rules: new Map() }) as Compiled;
}
