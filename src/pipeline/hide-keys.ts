// YAML makes a key of part of an unquoted value: `{value: abc,def}`, `value:abc: x`. No output may show it.
import { valueAt } from '../manifest/json.js';
import type { Manifest, Written } from '../manifest/manifest.js';
import { formatPath, type Path } from '../manifest/path.js';
import type { Hint } from '../rules/hints/hint.js';
import type { Problem } from '../rules/problem.js';
import { childSchema } from '../schema/schema.js';
import type { Inspected } from './run.js';
import type { Finding } from './verdict.js';

const HIDDEN = '(hidden)';

/** The characters of fields, labels, annotations and the keys of a ConfigMap, and the start of `$patch`. */
const ORDINARY_KEY = /^\$?[\w./-]*$/;
const GLUED_VALUE = /^(([^:=]*)[:=])./s;

// These are mended where the key was written, and the others where the value was.
const FAULTS_OF_KEYS = new Set<Problem['fault']['type']>(['undeclared', 'lost', 'repeated-key', 'gated']);

const WHY_HIDDEN: Hint = {
  type: 'advice',
  text: 'the key is hidden, since it may be a piece of a value that needs quotes',
};

/** What may be shown of a problem. */
export function hideKeys(
  problem: Problem,
  item: Inspected,
  locate: Manifest['locate'],
): Pick<Finding, 'path' | 'hint' | 'written'> {
  const path = shownPath(problem, item);
  const pieces = problem.path.filter((step, at) => step !== path[at]);
  const written = (): Written | undefined => {
    const found = locate?.(problem.path, FAULTS_OF_KEYS.has(problem.fault.type));
    const hide = (step: string | number): string | number =>
      pieces.includes(step) || !isOrdinary(step) ? HIDDEN : step;
    return (
      found && {
        ...found,
        valuesPath: found.valuesPath?.map(hide),
        defaultsPath: found.defaultsPath?.map(hide),
      }
    );
  };
  if (pieces.length === 0 || problem.splitOffAt !== undefined)
    return { path, hint: () => problem.hint?.(), written };

  const hint = (): Hint => {
    if (path.at(-1) !== HIDDEN && path.at(-1) !== problem.path.at(-1)) return { type: 'space-after-colon' };
    const own = problem.hint?.();
    // Any other could repeat the key.
    return own !== undefined && (own.type === 'rename' || Object.keys(own).length === 1) ? own : WHY_HIDDEN;
  };
  return { path, hint, written };
}

/** What an exemption may hold for it: the path as shown, as written, or with a glued value cut off. */
export function exemptionPaths(problem: Problem, item: Inspected): string[] {
  const { path } = problem;
  const start = GLUED_VALUE.exec(String(path.at(-1)))?.[1];
  const cut = start === undefined ? path : path.with(-1, `${start}...`);
  return [...new Set([shownPath(problem, item), path, cut].map(formatPath))];
}

function shownPath({ path, splitOffAt = Infinity }: Problem, { object }: Inspected): Path {
  const { manifest, kind } = object ?? {};
  let parent = manifest && kind?.schemaOf(manifest.type.version);
  return path.slice(0, splitOffAt + 1).map((step, at) => {
    const fields = parent?.properties;
    parent &&= childSchema(parent, step);
    if (at === splitOffAt) return HIDDEN;
    if (typeof step === 'number' || fields?.has(step)) return step;
    if (isOrdinary(step)) return at === path.length - 1 && manifest && isTail(manifest, path) ? HIDDEN : step;
    const name = GLUED_VALUE.exec(step)?.[2];
    return name !== undefined && fields?.has(name) ? `${step.slice(0, name.length + 1)}...` : HIDDEN;
  });
}

function isOrdinary(step: string | number): boolean {
  return typeof step === 'number' || ORDINARY_KEY.test(step);
}

/** What follows a comma in `{key: value}` becomes a key with no colon, and so with no value. */
function isTail({ object, mayLackColon }: Manifest, path: Path): boolean {
  const value = valueAt(object, ...path);
  if (value !== null && value !== '') return false;
  // Kustomize and other post-renderers write it out again, as `tail: ""`. Then only its neighbour tells.
  if (typeof valueAt(object, ...path.slice(0, -1), 'value') === 'string') return true;
  return value === null && (mayLackColon?.(path) ?? true);
}
