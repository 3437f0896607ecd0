import { Option } from 'commander';
import { repeated } from './shared-flags.js';

export const schemaLocationOption = (): Option =>
  new Option(
    '--schema-location <location>',
    'folder, URL or template of JSON Schemas, for kinds that have no CRD; may be repeated',
  ).argParser(repeated);
