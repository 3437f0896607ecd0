import { Ajv, type ErrorObject } from 'ajv';
import { CORE_SCHEMA, loadAll, YAMLException } from 'js-yaml';
import { formatPath } from '../manifest/path.js';
import { explainYamlError } from '../manifest/yaml.js';
import { RULES } from '../rules/all.js';
import { nearestName } from '../rules/hints/nearest-name.js';
import { MATCHERS } from './exemptions.js';
import type { Configuration } from './policy.js';

export class ConfigurationError extends Error {}

const ruleIds = RULES.map(({ id }) => id);
const text = { type: 'string', minLength: 1 };

/** The chart's values.schema.json holds the same properties; a test keeps them equal. */
export const CONFIGURATION_SCHEMA = {
  type: 'object',
  additionalProperties: false,
  properties: {
    rules: {
      type: ['object', 'null'],
      additionalProperties: false,
      // To Helm an unquoted `off` is false.
      properties: Object.fromEntries(ruleIds.map((id) => [id, { enum: ['error', 'warning', 'off', false] }])),
    },
    ignoreMutators: { type: ['array', 'null'], items: text },
    exemptions: {
      type: ['array', 'null'],
      items: {
        type: 'object',
        additionalProperties: false,
        required: ['reason'],
        // An exemption with nothing to match would excuse everything.
        anyOf: MATCHERS.map((matcher) => ({ required: [matcher] })),
        properties: {
          ...Object.fromEntries(MATCHERS.map((matcher) => [matcher, text])),
          rule: { enum: ruleIds },
          reason: text,
          expires: { type: 'string', pattern: '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$' },
        },
      },
    },
  },
};

/** Throws a ConfigurationError that names the key or the line. */
export function parseConfiguration(source: string): Configuration {
  const configuration = readYaml(source);
  const isValid = new Ajv({
    meta: false,
    validateSchema: false,
    verbose: true,
    allErrors: true,
  }).compile<Configuration>(CONFIGURATION_SCHEMA);
  if (!isValid(configuration)) {
    const errors = isValid.errors ?? [];
    // A misspelt key also leaves a required one missing, and is the better thing to name.
    const error = errors.find(({ keyword }) => keyword === 'additionalProperties') ?? errors[0];
    throw new ConfigurationError(explain(error as ErrorObject));
  }
  const exemptions = configuration.exemptions ?? [];
  for (const [index, { expires }] of exemptions.entries()) {
    if (expires !== undefined && !(new Date(expires).toJSON() as string | null)?.startsWith(expires)) {
      throw new ConfigurationError(`exemptions[${index}].expires: no such date`);
    }
  }
  const levels = Object.entries<unknown>(configuration.rules ?? {}).map(([id, level]) => [
    id,
    level || 'off',
  ]);
  const { ignoreMutators } = configuration;
  return {
    rules: Object.fromEntries(levels) as Configuration['rules'],
    exemptions,
    ...(ignoreMutators && { ignoreMutators }),
  };
}

function readYaml(source: string): unknown {
  try {
    const documents = loadAll(source, null, { schema: CORE_SCHEMA }).filter((document) => document !== null);
    if (documents.length > 1) throw new ConfigurationError('holds more than one YAML document');
    return documents[0] ?? {};
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const { line, message } = explainYamlError(error);
    throw new ConfigurationError(`line ${line + 1}: ${message}`);
  }
}

function explain({ instancePath, schemaPath, keyword, params, message, parentSchema }: ErrorObject): string {
  const path = instancePath
    .split('/')
    .slice(1)
    .map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  if (keyword === 'additionalProperties') {
    const key = String(params.additionalProperty);
    const near = nearestName(key, Object.keys(parentSchema?.properties as object));
    return `${formatPath([...path, key])}: unknown key${near === undefined ? '' : `; did you mean "${near.name}"?`}`;
  }
  const allowed = (params.allowedValues as unknown[] | undefined)?.filter(Boolean).join(', ');
  const demand = schemaPath.includes('/anyOf/')
    ? `needs at least one of ${MATCHERS.join(', ')}`
    : keyword === 'pattern'
      ? 'must be a date such as 2027-06-30'
      : message;
  return `${formatPath(path) || 'the configuration'}: ${allowed === undefined ? (demand ?? '') : `must be one of ${allowed}`}`;
}
