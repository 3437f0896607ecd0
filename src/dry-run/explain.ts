// A refusal as fields and words, with no value in them.
import { arrayAt, stringAt, type Json, type JsonObject } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import type { Noted } from '../pipeline/read.js';
import { fieldPath } from './field-path.js';
import { hideValues } from './hide-values.js';
import { judgeOf, lacksNamespace, userWithoutRight, type Refused } from './send.js';

export interface Explanation {
  path: Path;
  words: string;
}

/** What came of a further request for a write, such as one of its pods. `note` says why it proves nothing. */
export interface SideTrial {
  noted: Noted[];
  note?: string;
}

const CAUSES: Record<string, string> = {
  FieldValueRequired: 'required value',
  FieldValueDuplicate: 'duplicate value',
  FieldValueNotSupported: 'unsupported value',
  FieldValueNotFound: 'not found',
  FieldValueForbidden: 'forbidden',
  FieldValueTooLong: 'too long',
  FieldValueTooMany: 'too many',
  FieldValueTypeInvalid: 'wrong type',
};

// A cause reads `Kind: value: detail`. The value is a scalar, or a whole structure that ends in a bracket.
const DETAIL_OF_VALUE = /^[^:]*: (?:"(?:[^"\\]|\\.)*"|[-\w.]+): (.*)|[\]})]: ([^"[\]{}\n]*)$/;
const DETAIL_ALONE = /^(?:Forbidden|Required value|Too long): (.*)/;
const DECODING =
  /cannot be handled as a|failed to create typed patch|strict decoding error|cannot unmarshal|error decoding|illegal base64/;
const UNDECODED_FIELD =
  /(?:^|[\s:])(\.\S+): (?:field not declared|expected |duplicate entries|element \d)|unknown field "([^"]+)"/g;

/** `sent` is the body. `others` are further objects whose values the server may quote. */
export function explain(
  refused: Refused,
  sent: JsonObject,
  others: readonly JsonObject[] = [],
): Explanation[] {
  const { message, details } = refused;
  const hide = (text: string): string => hideValues(text, [sent, ...others]);
  const own = ownExplanation(refused);
  if (own !== undefined) return [own];

  const judge = judgeOf(refused);
  const by = judge === undefined ? '' : `the ${judge.kind} ${judge.name} `;
  if (message.includes('failed calling webhook')) return [{ path: [], words: `${by}cannot be called` }];
  const causes = causesOf(refused).map((cause) => ({
    path: fieldPath(stringAt(cause, 'field') ?? '', sent),
    words: by === '' ? describeCause(cause, hide) : `${by}says: ${hide(stringAt(cause, 'message') ?? '')}`,
  }));
  if (causes.length > 0) return causes;
  if (judge === undefined && DECODING.test(message)) {
    const fields = [...message.matchAll(UNDECODED_FIELD)].map(([, typed, strict]) => typed ?? strict ?? '');
    return (fields.length > 0 ? fields : ['']).map((field) => ({
      path: fieldPath(field, sent),
      words: 'it does not fit the schema',
    }));
  }
  const name = stringAt(details, 'name') ?? '';
  const said = message
    .replace(/^[^]*?denied (?:the )?request:? ?/, '')
    .replace(/^\S+ "[^"]*" is forbidden: |^Internal error occurred: /, '');
  // Any other message of the server's own may hold a whole object, in Go's notation.
  const isProse = judge !== undefined || refused.code === 403 || (refused.code === 404 && name !== '');
  const words = isProse ? hide(said) : `status ${refused.code} ${refused.reason}`.trim();
  return [{ path: [], words: by && words ? `${by}says: ${words}` : words || `${by}gives no reason` }];
}

/** Those that name a field. */
export function causesOf({ details }: Refused): Json[] {
  return arrayAt(details, 'causes').filter((cause) => stringAt(cause, 'field') !== undefined);
}

export function conflictingManagerOf(cause: Json): string | undefined {
  if (stringAt(cause, 'reason') !== 'FieldManagerConflict') return undefined;
  return /^conflict with "([^"]*)"/.exec(stringAt(cause, 'message') ?? '')?.[1] ?? '';
}

export function toNoted({ path, words }: Explanation): Noted {
  const fault = { type: 'refused-by-server', what: `refused by the server: ${words}` } as const;
  return { rule: 'refused-by-server', path, fault, fate: 'unappliable' };
}

/** Where the server's words would say nothing once the values are hidden. */
function ownExplanation(refused: Refused): Explanation | undefined {
  const { message, reason, code } = refused;
  if (judgeOf(refused) !== undefined) return undefined;
  const user = userWithoutRight(refused);
  if (user !== undefined) {
    const [, verb, resource = ''] = /cannot (\w+) resource "([^"]*)"/.exec(message) ?? [];
    const words =
      verb === undefined ? 'may not grant rights that they do not hold' : `may not ${verb} ${resource}`;
    return { path: [], words: `the user ${user} ${words}` };
  }
  if (lacksNamespace(refused))
    return { path: ['metadata', 'namespace'], words: 'the namespace does not exist' };
  if (reason === 'AlreadyExists') return { path: ['metadata', 'name'], words: 'the object exists already' };
  if (code === 413 || /request is too large|larger than max/.test(message))
    return { path: [], words: 'the object is too large' };
  const missing =
    /no (PriorityClass) with name|(RuntimeClass) "[^"]*" not found|(serviceaccount) "[^"]*" not found/;
  const [, priority, runtime, account] = missing.exec(message) ?? [];
  if (priority) return { path: ['spec', 'priorityClassName'], words: 'no such PriorityClass exists' };
  if (runtime) return { path: ['spec', 'runtimeClassName'], words: 'no such RuntimeClass exists' };
  return account
    ? { path: ['spec', 'serviceAccountName'], words: 'no such ServiceAccount exists' }
    : undefined;
}

function describeCause(cause: Json, hide: (text: string) => string): string {
  const manager = conflictingManagerOf(cause);
  if (manager !== undefined) return `the field belongs to the manager ${manager}`;
  const message = stringAt(cause, 'message') ?? '';
  const [, afterScalar, afterStructure] = DETAIL_OF_VALUE.exec(message) ?? [];
  const detail = DETAIL_ALONE.exec(message)?.[1] ?? afterScalar ?? afterStructure;
  const kind = CAUSES[stringAt(cause, 'reason') ?? ''] ?? 'invalid value';
  return detail ? `${kind}; ${hide(detail)}` : kind;
}
