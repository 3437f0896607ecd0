import { STEPS_PER_ERROR } from '../../cel/budget.js';
import { isObject, type Json } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import type { Schema } from '../../schema/schema.js';
import type { Refuse } from '../refusal.js';
import { isEmbedded } from './embedded.js';
import { storedField } from './stored.js';
import { attempt, fateUnlessMerged, isStatusApart, type Validation } from './validation.js';

export function checkRequired(
  refuse: Refuse,
  validation: Validation,
  path: Path,
  object: Json,
  schema: Schema,
): void {
  const isResource = isEmbedded(path, schema);
  if ((schema.required === undefined && !isResource) || !isObject(object) || isStatusApart(validation, path))
    return;
  attempt(refuse, validation, path, 'required', () => {
    const { required = [] } = schema;
    validation.budget.spend(required.length * (isResource ? 4 : 1));
    for (const field of isResource ? new Set(['apiVersion', 'kind', ...required]) : required) {
      if (storedField(object, field, schema, validation) !== undefined) continue;
      validation.budget.spend(STEPS_PER_ERROR);
      refuse({
        path: [...path, field],
        fault: { type: 'missing' },
        fate: fateUnlessMerged(validation, path, object),
      });
    }
  });
}
