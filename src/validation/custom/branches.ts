// `allOf`, `anyOf`, `oneOf` and `not`.
import { isObject, valueAt, type Json } from '../../manifest/json.js';
import { shorten, type Path } from '../../manifest/path.js';
import type { Branch, Constraints } from '../../schema/constraints.js';
import { listed, MAX_SHOWN_LENGTH, UNKNOWN, unmetDemand } from './demands.js';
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

/** Undefined where the value fits. */
type Fit = Flaw | typeof UNKNOWN | undefined;

const isFlaw = (fit: Fit): fit is Flaw => typeof fit === 'object';

/** A flaw outweighs what is not known. */
const allFit = (fits: Fit[]): Fit => fits.find(isFlaw) ?? fits.find((fit) => fit === UNKNOWN);

/** The first flaw of a stored value under the branches of its schema. */
export function flawInBranches(value: Json, constraints: Constraints, validation: Validation): Fit {
  const { allOf = [], anyOf, oneOf, not } = constraints;
  const fitTo = (branch: Branch): Fit => flawIn(value, branch, validation);
  return allFit([
    ...allOf.map(fitTo),
    anyOf && anyFits(anyOf, anyOf.map(fitTo)),
    oneOf && oneFits(oneOf, oneOf.map(fitTo)),
    not && doesNotFit(not, fitTo(not)),
  ]);
}

function anyFits(branches: Branch[], fits: Fit[]): Fit {
  if (fits.every(isFlaw)) return choiceOfFields(branches, 'at least') ?? either(fits);
  return fits.includes(undefined) ? undefined : UNKNOWN;
}

function oneFits(branches: Branch[], fits: Fit[]): Fit {
  if (fits.every(isFlaw)) return choiceOfFields(branches, 'exactly') ?? either(fits);
  if (fits.filter((fit) => fit === undefined).length > 1)
    return choiceOfFields(branches, 'only') ?? { path: [], demand: "fit only one of the CRD's alternatives" };
  return fits.includes(UNKNOWN) ? UNKNOWN : undefined;
}

function doesNotFit(branch: Branch, fit: Fit): Fit {
  if (fit === undefined) return opposite(branch);
  return fit === UNKNOWN ? UNKNOWN : undefined;
}

function flawIn(value: Json, branch: Branch, validation: Validation): Fit {
  const { required = [], properties = [], items, format } = branch;
  validation.budget.spend(20 + required.length + properties.length);
  const demand = unmetDemand(value, branch, validation);
  if (typeof demand === 'string') return { path: [], demand };
  if (value === null) return undefined;
  let unknown = branch.isPartial ? UNKNOWN : demand;
  if (format !== undefined && typeof value !== 'string' && !Array.isArray(value)) {
    // Whether the server heeds any other format here depends on its version.
    const syntax = formatNamed(format);
    if (syntax !== undefined && syntax.since === undefined) return { path: [], demand: 'be a string' };
    unknown = UNKNOWN;
  }

  const missing = isObject(value) ? required.find((field) => !Object.hasOwn(value, field)) : undefined;
  if (missing !== undefined) return { path: [], demand: `have ${listed([missing])}` };
  let parts: [string | number, Branch][] = isObject(value) ? properties : [];
  if (items !== undefined && Array.isArray(value)) {
    validation.budget.spend(value.length);
    parts = value.map((_, index) => [index, items]);
  }
  for (const [step, part] of parts) {
    const child = valueAt(value, step);
    const fit = child === undefined ? undefined : flawIn(child, part, validation);
    if (isFlaw(fit)) return { ...fit, path: [step, ...fit.path] };
    unknown ??= fit;
  }
  return flawInBranches(value, branch, validation) ?? unknown;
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
