// `allOf`, `anyOf`, `oneOf` and `not`.
import { isObject, valueAt, type Json } from '../../manifest/json.js';
import { shorten, type Path } from '../../manifest/path.js';
import type { Branch, Constraints } from '../../schema/constraints.js';
import { listed, MAX_SHOWN_LENGTH, unmetDemand } from './demands.js';
import { formatNamed } from './formats.js';
import type { Validation } from './validation.js';

/** An unmet demand, at a path below the value. */
export interface Flaw {
  path: Path;
  demand: string;
}

export function hasBranches({ allOf, anyOf, oneOf, not }: Constraints): boolean {
  return (allOf ?? anyOf ?? oneOf ?? not) !== undefined;
}

/** The first flaw of a stored value under the branches of its schema. */
export function flawInBranches(
  value: Json,
  constraints: Constraints,
  validation: Validation,
): Flaw | undefined {
  const { allOf = [], anyOf, oneOf, not } = constraints;
  const flawsUnder = (branches: Branch[]): Flaw[] =>
    branches.map((branch) => flawIn(value, branch, validation)).filter((flaw) => flaw !== undefined);

  const [flaw] = flawsUnder(allOf);
  if (flaw !== undefined) return flaw;
  if (anyOf !== undefined) {
    const flaws = flawsUnder(anyOf);
    if (flaws.length === anyOf.length) return choiceOfFields(anyOf, 'at least') ?? either(flaws);
  }
  if (oneOf !== undefined) {
    const flaws = flawsUnder(oneOf);
    if (flaws.length === oneOf.length) return choiceOfFields(oneOf, 'exactly') ?? either(flaws);
    if (flaws.length < oneOf.length - 1)
      return choiceOfFields(oneOf, 'only') ?? { path: [], demand: "fit only one of the CRD's alternatives" };
  }
  return not === undefined || flawIn(value, not, validation) ? undefined : opposite(not);
}

function flawIn(value: Json, branch: Branch, validation: Validation): Flaw | undefined {
  const { required = [], properties = [], items, format } = branch;
  validation.budget.spend(20 + required.length + properties.length);
  const demand = unmetDemand(value, branch, validation);
  if (demand !== undefined) return { path: [], demand };
  if (value === null) return undefined;
  if (format !== undefined && typeof value !== 'string' && !Array.isArray(value) && formatNamed(format))
    return { path: [], demand: 'be a string' };

  const missing = isObject(value) ? required.find((field) => !Object.hasOwn(value, field)) : undefined;
  if (missing !== undefined) return { path: [], demand: `have ${listed([missing])}` };
  let parts: [string | number, Branch][] = isObject(value) ? properties : [];
  if (items !== undefined && Array.isArray(value)) {
    validation.budget.spend(value.length);
    parts = value.map((_, index) => [index, items]);
  }
  for (const [step, part] of parts) {
    const child = valueAt(value, step);
    const flaw = child === undefined ? undefined : flawIn(child, part, validation);
    if (flaw !== undefined) return { ...flaw, path: [step, ...flaw.path] };
  }
  return flawInBranches(value, branch, validation);
}

/** Most choices are between fields. One with `not` lets all of them be absent. */
function choiceOfFields(branches: Branch[], count: string): Flaw | undefined {
  const choices = branches.filter((branch) => branch.not === undefined);
  const isField = (branch: Branch): boolean =>
    branch.required?.length === 1 && Object.keys(branch).length === 1;
  if (choices.length < 2 || !choices.every(isField)) return undefined;
  return {
    path: [],
    demand: `have ${count} one of ${listed(choices.flatMap(({ required }) => required ?? []))}`,
  };
}

function either(flaws: Flaw[]): Flaw {
  const { path } = flaws[0] as Flaw;
  const isHere = (flaw: Flaw): boolean =>
    flaw.path.length === path.length && flaw.path.every((step, index) => step === path[index]);
  const demands = new Set(flaws.filter(isHere).map(({ demand }) => demand));
  return { path, demand: shorten([...demands].join(', or '), 2 * MAX_SHOWN_LENGTH) };
}

function opposite(branch: Branch): Flaw {
  const { required = [], enum: options, pattern } = branch;
  let demand = 'not fit what the CRD rules out';
  if (Object.keys(branch).length > 1) return { path: [], demand };
  if (required.length > 0) demand = `not have ${required.length > 1 ? 'all of ' : ''}${listed(required)}`;
  // Naming the options would show the value.
  if (options !== undefined) demand = 'be none of the values that the CRD rules out';
  if (pattern !== undefined) demand = `not match ${shorten(pattern, MAX_SHOWN_LENGTH)}`;
  return { path: [], demand };
}
