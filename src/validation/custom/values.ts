// Enums, bounds, patterns, formats and the choices between them.
import { isObject, valueAt, type Json } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import type { Constraints } from '../../schema/constraints.js';
import { ANY_TYPE, schemaAt, type Schema } from '../../schema/schema.js';
import type { Cure, Refuse } from '../refusal.js';
import { flawInBranches, hasBranches } from './branches.js';
import { unmetDemand } from './demands.js';
import { validatedNulls } from './nulls.js';
import { stored, storedFields } from './stored.js';
import { attempt, fateUnlessMerged, isStatusApart, type Validation } from './validation.js';

const MAX_REPLICAS = 2 ** 31 - 1;

/** The likely cure for a string that is none of an enum's. */
export type Suggest = (value: string, options: readonly string[]) => Cure | undefined;

export function checkValue(
  refuse: Refuse,
  validation: Validation,
  path: Path,
  value: Json,
  schema: Schema,
  suggest: Suggest,
): void {
  for (const [step, child] of validatedNulls(value, schema, validation.serverSideApply)) {
    const isOfWrongType = !child.nullable && child.types !== ANY_TYPE;
    if (child.constraints?.enum === undefined || isOfWrongType) continue;
    // In a patch, a null removes the field.
    const fate = fateUnlessMerged(validation, path, value);
    refuse({ path: [...path, step], fault: { type: 'invalid', demand: 'not be null' }, fate });
  }
  const { constraints } = schema;
  if (constraints === undefined) return;
  attempt(refuse, validation, path, 'values', () => {
    const report = (below: Path, demand: string, mayMerge: boolean, hint?: () => Cure | undefined): void => {
      const fate = mayMerge ? fateUnlessMerged(validation, path, value) : 'refused';
      const fault = { type: 'invalid', demand } as const;
      refuse({
        path: [...path, ...below],
        fault,
        fate: isStatusApart(validation, path) ? 'tolerated' : fate,
        hint,
      });
    };
    const validated = asValidated(value, schema, constraints, validation);
    const demand = unmetDemand(validated, constraints, validation);
    if (demand !== undefined) {
      const { enum: options = [] } = constraints;
      const hint = (): Cure | undefined =>
        typeof value === 'string' && !options.includes(value)
          ? suggest(
              value,
              options.filter((option) => typeof option === 'string'),
            )
          : undefined;
      report([], demand, !demand.startsWith('have at most'), hint);
      return;
    }
    const flaw = hasBranches(constraints) ? flawInBranches(validated, constraints, validation) : undefined;
    if (flaw !== undefined) report(flaw.path, flaw.demand, true);

    const { replicasPath } = constraints;
    const replicas = replicasPath && valueAt(value, ...replicasPath);
    if (replicasPath && typeof replicas === 'number' && (replicas < 0 || replicas > MAX_REPLICAS))
      if (schemaAt(schema, replicasPath) !== 'dropped')
        report(replicasPath, `be between 0 and ${MAX_REPLICAS}`, false);
  });
}

// Only as much is copied as the constraints look at.
function asValidated(value: Json, schema: Schema, constraints: Constraints, validation: Validation): Json {
  if (hasBranches(constraints) || constraints.enum !== undefined) return stored(value, schema, validation);
  const counts = constraints.minProperties !== undefined || constraints.maxProperties !== undefined;
  return counts && isObject(value) ? Object.fromEntries(storedFields(value, schema, validation)) : value;
}
