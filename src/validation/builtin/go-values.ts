// A manifest's values as Go decodes them: what is absent, null or of another type is the zero value.
import { isObject, type Json, type JsonObject } from '../../manifest/json.js';

type GoValue = Json | undefined;

const NO_FIELDS: JsonObject = Object.freeze({});
const NO_ITEMS: readonly never[] = [];

export const mapOf = (value: GoValue): JsonObject => (isObject(value) ? value : NO_FIELDS);

export const listOf = (value: GoValue): readonly Json[] => (Array.isArray(value) ? value : NO_ITEMS);

export const textOf = (value: GoValue): string => (typeof value === 'string' ? value : '');

export const numberOf = (value: GoValue, unset = 0): number => (typeof value === 'number' ? value : unset);

/** Whether a pointer is not nil. */
export const isSet = (value: GoValue): value is NonNullable<Json> => value !== undefined && value !== null;

export const hasItems = (value: GoValue): boolean => listOf(value).length > 0;

export function forEachMap(list: GoValue, visit: (item: JsonObject, index: number) => void): void {
  const items = listOf(list);
  for (let index = 0; index < items.length; index++) visit(mapOf(items[index]), index);
}

export function namesIn(list: GoValue): Set<GoValue> {
  const names = new Set<GoValue>();
  for (const item of listOf(list)) names.add(mapOf(item).name);
  return names;
}
