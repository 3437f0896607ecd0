// Enums, bounds, patterns, formats and the choices between them.
import { NotRunError } from '../../cel/budget.js';
import { isObject, valueAt, type Json } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import type { Constraints } from '../../schema/constraints.js';
import { ANY_TYPE, schemaAt, type Schema } from '../../schema/schema.js';
import type { Cure, Fate, Refuse } from '../refusal.js';
import { MAX_INT32, nearestOption } from '../syntax/syntax.js';
import { flawInBranches, hasBranches, type Flaw } from './branches.js';
import { UNKNOWN, unmetDemand } from './demands.js';
import { validatedNulls } from './nulls.js';
import { stored, storedFields } from './stored.js';
import { attempt, fateUnlessMerged, type Validation } from './validation.js';

const MAX_COMPARED_OPTIONS = 500;

export function checkValue(
  refuse: Refuse,
  validation: Validation,
  path: Path,
  value: Json,
  schema: Schema,
): void {
  const report = (flaw: Flaw, fate: Fate, hint?: () => Cure | undefined): void =>
    refuse({ path: [...path, ...flaw.path], fault: { type: 'invalid', demand: flaw.demand }, fate, hint });
  const unlessMerged = (): Fate => fateUnlessMerged(validation, path, value);

  for (const [step, { constraints, nullable, types }] of validatedNulls(
    value,
    schema,
    validation.serverSideApply,
  )) {
    // No enum takes a null, even one that lists it. In a patch, a null removes the field.
    if (constraints?.enum && (nullable || types === ANY_TYPE))
      report({ path: [step], demand: 'not be null' }, unlessMerged());
  }
  const { constraints } = schema;
  if (constraints === undefined) return;
  attempt(refuse, validation, path, 'values', () => {
    const validated = asValidated(value, schema, constraints, validation);
    const demand = unmetDemand(validated, constraints, validation);
    if (typeof demand === 'string') {
      const isTooMuch = demand.startsWith('have at most');
      report({ path: [], demand }, isTooMuch ? 'refused' : unlessMerged(), () =>
        likelyOption(value, constraints),
      );
      return;
    }
    const flaw = hasBranches(constraints) ? flawInBranches(validated, constraints, validation) : undefined;
    if (typeof flaw === 'object') report(flaw, unlessMerged());
    const scaled = flawInReplicas(value, schema, constraints);
    if (scaled !== undefined) report(scaled, 'refused');
    if (flaw === UNKNOWN)
      throw new NotRunError("only the server can tell which of the CRD's alternatives it fits");
  });
}

// Only as much is copied as the constraints look at.
function asValidated(value: Json, schema: Schema, constraints: Constraints, validation: Validation): Json {
  if (hasBranches(constraints) || constraints.enum !== undefined) return stored(value, schema, validation);
  const counts = constraints.minProperties !== undefined || constraints.maxProperties !== undefined;
  return counts && isObject(value) ? Object.fromEntries(storedFields(value, schema, validation)) : value;
}

function likelyOption(value: Json, { enum: options = [] }: Constraints): Cure | undefined {
  if (typeof value !== 'string' || options.length > MAX_COMPARED_OPTIONS || options.includes(value))
    return undefined;
  const short = options
    .filter((option) => typeof option === 'string')
    .filter(({ length }) => length <= value.length + 2);
  return nearestOption(value, short);
}

function flawInReplicas(object: Json, root: Schema, { replicasPath: path }: Constraints): Flaw | undefined {
  if (path === undefined || schemaAt(root, path) === 'dropped') return undefined;
  const replicas = valueAt(object, ...path);
  const isOutside = typeof replicas === 'number' && (replicas < 0 || replicas > MAX_INT32);
  return isOutside ? { path, demand: `be between 0 and ${MAX_INT32}` } : undefined;
}
