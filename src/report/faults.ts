import { shorten } from '../manifest/path.js';
import type { Fault } from '../rules/problem.js';
import { TYPES } from '../schema/types.js';

const MAX_MANAGER_LENGTH = 128;

const TYPE_NAMES: readonly [number, string][] = [
  [TYPES.string, 'a string'],
  [TYPES.number, 'a number'],
  [TYPES.integer, 'an integer'],
  [TYPES.boolean, 'a boolean'],
  [TYPES.object, 'a map'],
  [TYPES.array, 'a list'],
];

export function describeFault(fault: Fault): string {
  switch (fault.type) {
    case 'undeclared':
      return 'undeclared field';
    case 'lost':
      return `lost on storage, since the storage version ${fault.storageVersion} does not declare it`;
    case 'mistyped':
      return `expected ${describeTypes(fault.expected)}, found ${fault.found === null ? 'null' : describeTypes(fault.found)}`;
    case 'invalid':
      return `invalid value; it must ${fault.demand}`;
    case 'missing':
      return 'required field is missing';
    case 'broken':
      return `broken rule: ${fault.rule}`;
    case 'not-run':
      return `a rule was not checked: ${fault.reason}`;
    case 'repeated-entry':
      return `duplicate entry; item [${fault.first}] has the same ${fault.keys.join(' and ') || 'value'}`;
    case 'repeated-key':
      return 'key is given twice; only the last counts';
    case 'repeated-object': {
      const { template, line } = fault.first;
      return `the object is given twice; the first is ${template === undefined ? `at line ${line ?? 1}` : `in ${template}`}`;
    }
    case 'unknown-api':
      return 'no cluster has this kind in this API version';
    case 'removed-api':
      return fault.removal;
    case 'newer-api':
      return 'the bundled schemas lack this API, so the object was not checked';
    case 'no-namespace':
      return 'the namespace does not exist, and the release does not make it in time';
    case 'immutable':
      return `immutable field; ${fault.what}`;
    case 'lost-in-merge':
      return `lost in the merge; ${fault.what}`;
    case 'conflict':
      return `server-side apply will conflict with the manager "${shorten(fault.manager, MAX_MANAGER_LENGTH)}"`;
    case 'forbidden':
      return `the deployer may not ${fault.verb} this object`;
    case 'lost-object':
      return 'an object is lost, since a "---" is missing before this one';
    case 'gated':
      return `the cluster drops this field, since its feature gate ${fault.gate} is off`;
    case 'garbled':
      return `garbled value; ${fault.what}`;
    case 'wrong-chart-version':
      return `version ${fault.wanted} is asked for, but ${fault.rendered} is rendered`;
    case 'swallowed':
      return `lost value; ${fault.what}`;
    case 'unused-patch':
      return "the patch's target matches no object";
    case 'undefined-variable':
      return 'it holds a variable that nothing defines';
    case 'refused-by-server':
      return fault.what;
    case 'unused':
      return fault.isDefault ? 'no template reads this default' : 'the chart does not use this value';
  }
}

function describeTypes(types: number): string {
  let shown = types & TYPES.number ? types & ~TYPES.integer : types;
  // The server takes a list for some strings, which nobody should be told to write.
  if (shown & TYPES.string) shown &= ~TYPES.array;
  return TYPE_NAMES.flatMap(([type, name]) => (shown & type ? [name] : [])).join(' or ');
}
