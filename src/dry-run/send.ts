// Every request that could write goes through here, and so is a dry run.
import { ApiError, type Api, type Call } from '../client/api.js';
import { isObject, stringAt, type Json, type JsonObject } from '../manifest/json.js';

/** The Status of a refused request. Its message and details quote values. */
export interface Refused {
  code: number;
  reason: string;
  message: string;
  details: Json | undefined;
}

export type Answer = { warnings: string[] } & ({ object: JsonObject } | { refused: Refused });

// These say nothing of the write: there was no answer, the credentials ran out, or the server is overloaded.
const NO_VERDICT = [0, 401, 429, 502, 503, 504];

/** The same cluster, where nothing that is sent is stored. */
export function dryRunsOnly(api: Api): Api {
  const dry = (call: Call = {}): Call =>
    (call.method ?? 'GET') === 'GET' ? call : { ...call, query: { ...call.query, dryRun: 'All' } };
  return {
    ...api,
    call: (path, call) => api.call(path, dry(call)),
    find: (path, call) => api.find(path, dry(call)),
  };
}

/** Throws an ApiError where the server gave no verdict. */
export async function sendDryRun(api: Api, path: string, call: Call): Promise<Answer> {
  const warnings: string[] = [];
  try {
    const object = await dryRunsOnly(api).call(path, { ...call, onWarning: (text) => warnings.push(text) });
    return { object: isObject(object) ? object : {}, warnings };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const status = isObject(error.answer) ? error.answer : {};
    const [reason = '', message = ''] = [stringAt(status, 'reason'), stringAt(status, 'message')];
    const refused = { code: error.status, reason, message, details: status.details };
    if (NO_VERDICT.includes(refused.code) && judgeOf(refused) === undefined) throw error;
    return { refused, warnings };
  }
}

/** The webhook or admission policy that refused, or that could not be reached. */
export function judgeOf({ message }: Refused): { kind: 'webhook' | 'policy'; name: string } | undefined {
  const webhook = /^(?:admission|Internal error occurred: failed calling) webhook "([^"]+)"/.exec(
    message,
  )?.[1];
  if (webhook !== undefined) return { kind: 'webhook', name: webhook };
  const policy = /ValidatingAdmissionPolicy '([^']+)'/.exec(message)?.[1];
  return policy === undefined ? undefined : { kind: 'policy', name: policy };
}

/** The user whom RBAC refused, for a missing right or for granting one that they lack. */
export function userWithoutRight(refused: Refused): string | undefined {
  if (refused.code !== 403 || judgeOf(refused) !== undefined) return undefined;
  return /forbidden: [Uu]ser "([^"]*)" (?:cannot |.*is attempting to grant)/.exec(refused.message)?.[1];
}

export function lacksNamespace({ code, details }: Refused): boolean {
  return code === 404 && stringAt(details, 'kind') === 'namespaces';
}

export function isOverQuota({ code, message }: Refused): boolean {
  return code === 403 && message.includes('exceeded quota: ');
}

/** Why the refusal is of the dry run alone, if it is. */
export function whyNotTried({ code, message }: Refused): string | undefined {
  if (code === 400 && message.endsWith('does not support dry run')) return 'a webhook refuses dry runs';
  return message.includes('status unknown for quota') ? 'a quota has not been counted yet' : undefined;
}
