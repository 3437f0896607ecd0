// What Flux fills in before it applies an object: `${VARIABLES}`, and what SOPS encrypted.
import { isObject, stringAt, valueAt, type Json, type JsonObject } from './json.js';
import { LimitError } from './limits.js';
import { parseYaml, YamlError } from './yaml.js';

export type Variables = ReadonlyMap<string, string>;

const PLACEHOLDER = /\$\{[#A-Za-z_]|ENC\[AES256_GCM,/;
const WHOLE_PLACEHOLDER = /^(\$\{[#A-Za-z_][^}]*\}|ENC\[AES256_GCM,.*)$/;
const VARIABLE = /\$\$|\$\{([A-Za-z_]\w*)(?::?[=-]((?:[^${}]|\$\{\w+\})*))?\}/g;
const NEEDS_QUOTES = /^[^\w$/.]|: | #|\n|[ :]$/;
const SWITCH = 'kustomize.toolkit.fluxcd.io/substitute';

/** Whether a text, or any text in a value, is not yet what the cluster will get. */
export function holdsPlaceholder(value: Json | undefined): boolean {
  return someString(value, PLACEHOLDER);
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

/** A variable with neither a value nor a default stays as it is written. */
export function substitute(object: JsonObject, variables: Variables): JsonObject {
  const isOff = ['labels', 'annotations'].some(
    (field) => valueAt(object, 'metadata', field, SWITCH) === 'disabled',
  );
  if (isOff || !holdsPlaceholder(object)) return object;

  const fill = (text: string): string =>
    text.replace(VARIABLE, (written, name?: string, fallback?: string) => {
      if (name === undefined) return written;
      const value = variables.get(name);
      if (holdsPlaceholder(value)) return `\${${name}}`;
      return value || (fallback === undefined ? (value ?? written) : fill(fallback));
    });
  const visit = (value: Json | undefined): Json | undefined => {
    if (Array.isArray(value)) return value.map((item) => visit(item) ?? null);
    if (isObject(value))
      return Object.fromEntries(Object.entries(value).map(([key, child]) => [fill(key), visit(child)]));
    if (typeof value !== 'string') return value;
    const filled = fill(value);
    // Flux substitutes in YAML that it wrote itself, where the author's quotes are gone.
    return filled === value || NEEDS_QUOTES.test(value) || holdsPlaceholder(filled) ? filled : asYaml(filled);
  };
  return visit(object) as JsonObject;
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
