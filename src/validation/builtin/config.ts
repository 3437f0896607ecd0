// ConfigMaps and Secrets.
import { isObject, parseJson, valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import { configKey } from '../syntax/names.js';
import { isSet, mapOf, textOf } from './go-values.js';
import { bytesIn } from './metadata.js';
import { CORE, type Area, type Broken } from './table.js';

const MAX_BYTES = 1024 * 1024;
const ACCOUNT_NAME = 'kubernetes.io/service-account.name';

/** Of each inner list, a Secret of the type needs one key. */
const KEYS_BY_TYPE = new Map<Json | undefined, readonly (readonly string[])[]>([
  ['kubernetes.io/tls', [['tls.crt'], ['tls.key']]],
  ['kubernetes.io/basic-auth', [['username', 'password']]],
  ['kubernetes.io/ssh-auth', [['ssh-privatekey']]],
  ['kubernetes.io/dockercfg', [['.dockercfg']]],
  ['kubernetes.io/dockerconfigjson', [['.dockerconfigjson']]],
]);

function decodedBytes(encoded: Json | undefined, overridden?: Json): number {
  let bytes = 0;
  for (const [key, value] of Object.entries(mapOf(encoded))) {
    if (valueAt(overridden, key) === undefined)
      bytes += Buffer.byteLength(textOf(value).replace(/[\r\n]/g, ''), 'base64');
  }
  return bytes;
}

function configMap({ data, binaryData }: JsonObject, broken: Broken): void {
  for (const [key, value] of Object.entries(mapOf(binaryData))) {
    if (isSet(value) && isSet(valueAt(data, key))) broken('a key may not be in data too', 'binaryData', key);
  }
  if (bytesIn(data, false) + decodedBytes(binaryData) > MAX_BYTES)
    broken('a ConfigMap may hold at most 1 MiB', isSet(data) ? 'data' : 'binaryData');
}

function secret({ type, data, stringData, metadata }: JsonObject, broken: Broken): void {
  if (bytesIn(stringData, false) + decodedBytes(data, stringData) > MAX_BYTES)
    broken('a Secret may hold at most 1 MiB', isSet(data) ? 'data' : 'stringData');
  if (type === 'kubernetes.io/service-account-token' && !mapOf(mapOf(metadata).annotations)[ACCOUNT_NAME]) {
    broken(`a Secret of this type needs the annotation ${ACCOUNT_NAME}`, 'type');
  }
  for (const keys of KEYS_BY_TYPE.get(type) ?? []) {
    const key = keys.find((name) => mapOf(stringData)[name] !== undefined || mapOf(data)[name] !== undefined);
    if (key === undefined) broken(`a Secret of this type needs the key ${keys.join(' or ')}`, 'type');
    else if (key.startsWith('.docker')) {
      const plain = mapOf(stringData)[key];
      const content = parseJson(
        plain === undefined ? Buffer.from(textOf(mapOf(data)[key]), 'base64').toString() : textOf(plain),
      );
      if (content !== null && !isObject(content))
        broken('this must be a JSON object', plain === undefined ? 'data' : 'stringData', key);
    }
  }
}

export const config: Area = {
  package: CORE,
  fields: {
    ConfigMap: { data: { keys: configKey }, binaryData: { keys: configKey } },
    Secret: { data: { keys: configKey }, stringData: { keys: configKey } },
  },
  rules: { ConfigMap: configMap, Secret: secret },
};
