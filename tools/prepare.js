// npm runs this after an install in a checkout, before a pack, and for an install from a git URL.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// With --global, npm leaves the clone of a git URL without the tools to build it.
if (!existsSync('node_modules/tsx')) {
  execSync('npm ci --global=false --include=dev --ignore-scripts', { stdio: ['ignore', 2, 2] });
}
execSync('npm run --silent build', { stdio: ['ignore', 2, 2] });
