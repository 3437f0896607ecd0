import { valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import { keysOf, routeOf, type Path } from '../../manifest/path.js';
import { childSchema, type Schema } from '../../schema/schema.js';
import { fits } from './fits.js';

export interface RightfulPlace {
  /** The object that declares the field. */
  parent: Path;
  /** How many of its steps it shares with the place where the field stands now. */
  shared: number;
  /** About one for each level between the two places. */
  cost: number;
}

interface PossiblePlace extends RightfulPlace {
  schema: Schema;
  value: Json | undefined;
}

const MAX_COST = 5;
const MAX_CANDIDATES = 2000;
const MAX_ITEMS = 8;
// A place that the manifest does not have yet is a less likely home than one that it has.
const ABSENT_COST = 0.75;
const OCCUPIED_COST = 1.5;

/** Looks through the schema around a misplaced field for the one nearby object that would take it. */
export function rightfulPlace(
  root: Schema,
  object: JsonObject,
  path: Path,
  value: Json,
  penalty: (path: Path) => number,
): RightfulPlace | undefined {
  const field = String(path.at(-1));
  const queue = ancestorsOf(root, object, path);
  const homes: RightfulPlace[] = [];
  for (const candidate of queue) {
    const declared = candidate.schema.properties?.get(field);
    if (declared !== undefined && fits(value, declared)) {
      const isOccupied = (valueAt(candidate.value, field) ?? null) !== null;
      const cost = candidate.cost + (isOccupied ? OCCUPIED_COST : 0) + penalty([...candidate.parent, field]);
      homes.push({ ...candidate, cost });
    }
    if (queue.length < MAX_CANDIDATES) queue.push(...childrenOf(candidate, path));
  }
  const [best, ...others] = homes.filter(({ cost }) => cost <= MAX_COST).sort((a, b) => a.cost - b.cost);
  if (best === undefined) return undefined;
  const hasRival = others.some(
    ({ cost, parent }) => cost === best.cost && routeOf(parent) !== routeOf(best.parent),
  );
  return hasRival ? undefined : best;
}

function ancestorsOf(root: Schema, object: JsonObject, path: Path): PossiblePlace[] {
  const ancestors: PossiblePlace[] = [];
  let schema: Schema | undefined = root;
  for (let shared = 0; shared < path.length && schema !== undefined; shared++) {
    const parent = path.slice(0, shared);
    const cost = keysOf(path.slice(shared, -1)).length;
    if (cost <= MAX_COST)
      ancestors.unshift({ parent, shared, cost, schema, value: valueAt(object, ...parent) });
    schema = childSchema(schema, path[shared] as string | number);
  }
  return ancestors;
}

function childrenOf({ parent, shared, cost, schema, value }: PossiblePlace, path: Path): PossiblePlace[] {
  const children: PossiblePlace[] = [];
  const add = (step: string | number, child: Schema, stepCost: number): void => {
    const leadsBack = parent.length === shared && path[shared] === step;
    if (leadsBack || cost + stepCost > MAX_COST || (child.properties ?? child.items) === undefined) return;
    children.push({
      parent: [...parent, step],
      shared,
      cost: cost + stepCost,
      schema: child,
      value: valueAt(value, step),
    });
  };
  if (schema.items !== undefined && parent.length > shared) {
    const count = Array.isArray(value) ? Math.min(value.length, MAX_ITEMS) : 0;
    for (let index = 0; index < Math.max(count, 1); index++) add(index, schema.items, 0);
  }
  for (const [name, child] of schema.properties ?? []) {
    if (parent.length === 0 && name === 'status') continue;
    add(name, child, valueAt(value, name) === undefined ? 1 + ABSENT_COST : 1);
  }
  return children;
}
