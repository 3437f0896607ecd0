import { writeFileSync } from 'node:fs';
import { DEPLOY_FILE, renderDeploy } from './deploy.js';

writeFileSync(DEPLOY_FILE, await renderDeploy());
