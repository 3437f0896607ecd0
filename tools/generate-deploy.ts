// Writes the configuration's schema into the chart's, and deploy/ from the chart.
import { readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { CONFIGURATION_SCHEMA } from '../src/configuration/parse.js';
import { CHART } from './cluster/fieldgate.js';
import { DEPLOY_FILE, renderDeploy } from './deploy.js';

const filepath = `${CHART}/values.schema.json`;
const schema = JSON.parse(readFileSync(filepath, 'utf8')) as { properties: object };
Object.assign(schema.properties, CONFIGURATION_SCHEMA.properties);
writeFileSync(
  filepath,
  await format(JSON.stringify(schema, null, 2), { ...(await resolveConfig(filepath)), filepath }),
);
writeFileSync(DEPLOY_FILE, await renderDeploy());
