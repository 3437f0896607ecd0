// What Flux fills in before it applies an object: `${VARIABLES}`, and what SOPS encrypted.
import { isObject, stringAt, valueAt, type Json, type JsonObject } from './json.js';
import { LimitError } from './limits.js';
import type { Path } from './path.js';
import { parseYaml, YamlError } from './yaml.js';

const CIPHERTEXT = /ENC\[AES256_GCM,/;
const PLACEHOLDER = /\$\{[#A-Za-z_]|ENC\[AES256_GCM,/;
const WHOLE_PLACEHOLDER = /^(\$\{[#A-Za-z_][^}]*\}|ENC\[AES256_GCM,.*)$/;
// An escaped dollar; a variable, with its default if it has one; or the start of one with another function of the shell's.
const VARIABLE = /\$\$|\$\{([A-Za-z_]\w*)(?:(?::?=|:-)((?:[^${}]|\$\{\w+\})*))?\}|\$\{[#A-Za-z_]/g;
const NEEDS_QUOTES = /^[^\w$/.]|: | #|\n|[ :]$/;
const SWITCH = 'kustomize.toolkit.fluxcd.io/substitute';

/** Whether a text, or any text in a value, looks like a variable or ciphertext. */
export function holdsPlaceholder(value: Json | undefined): boolean {
  return someString(value, PLACEHOLDER);
}

export function holdsCiphertext(value: Json | undefined): boolean {
  return someString(value, CIPHERTEXT);
}

/** Whether any value is wholly unknown, so that not even its type is. */
export function holdsUnknownValue(value: Json | undefined): boolean {
  return someString(value, WHOLE_PLACEHOLDER);
}

function someString(value: Json | undefined, pattern: RegExp): boolean {
  if (typeof value === 'string') return pattern.test(value);
  return (
    typeof value === 'object' &&
    value !== null &&
    Object.values(value).some((child) => someString(child, pattern))
  );
}

export function withoutSops(object: JsonObject): JsonObject {
  if (stringAt(object, 'sops', 'mac') === undefined) return object;
  return Object.fromEntries(Object.entries(object).filter(([key]) => key !== 'sops'));
}

export interface Substituted {
  object: JsonObject;
  /** A variable stays as it is written, since what it gives is not known. */
  isUnresolved: boolean;
  /** Where a variable has neither a value nor a default. */
  undefinedAt: Path[];
}

export function substitute(object: JsonObject, values: ReadonlyMap<string, string>): Substituted {
  const result: Substituted = { object, isUnresolved: false, undefinedAt: [] };
  const isOff = ['labels', 'annotations'].some(
    (field) => valueAt(object, 'metadata', field, SWITCH) === 'disabled',
  );
  if (isOff || !someString(object, /\$/)) return result;

  const fill = (text: string, path: Path): string =>
    text.replace(VARIABLE, (written, name?: string, fallback?: string) => {
      if (written === '$$') return '$';
      const value = name === undefined ? undefined : values.get(name);
      if (!value && fallback !== undefined) return fill(fallback, path);
      if (value !== undefined && !holdsPlaceholder(value)) return value;
      result.isUnresolved = true;
      if (name === undefined) return written;
      if (value === undefined && result.undefinedAt.at(-1) !== path) result.undefinedAt.push(path);
      return `\${${name}}`;
    });
  const visit = (value: Json | undefined, path: Path): Json | undefined => {
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...path, index]) ?? null);
    if (isObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([written, child]) => {
          const key = fill(written, path);
          return [key, visit(child, [...path, key])];
        }),
      );
    if (typeof value !== 'string') return value;
    const filled = fill(value, path);
    // Flux substitutes in YAML that it wrote itself, where the author's quotes are gone.
    return filled === value || NEEDS_QUOTES.test(value) || holdsPlaceholder(filled) ? filled : asYaml(filled);
  };
  result.object = visit(object, []) as JsonObject;
  return result;
}

function asYaml(text: string): Json {
  try {
    const { value = null } = parseYaml(text);
    return typeof value === 'object' && value !== null && !/^[[{]/.test(text) ? text : value;
  } catch (error) {
    if (error instanceof YamlError || error instanceof LimitError) return text;
    throw error;
  }
}
