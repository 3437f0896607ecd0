import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// A folder imports only from the rows below its own.
const layers = [
  ['commands'],
  ['server', 'scan', 'repository', 'installation', 'dry-run'],
  ['cluster'],
  ['client'],
  ['admission'],
  ['report'],
  ['pipeline'],
  ['configuration'],
  ['rules'],
  ['merge'],
  ['validation', 'locate'],
  ['cel', 'templates'],
  ['schema', 'helm'],
  ['manifest', 'tls'],
];

const importDirection = layers.flatMap((row, index) =>
  row.map((folder) => {
    const above = ['main', ...layers.slice(0, index + 1).flat()].filter((other) => other !== folder);
    const patterns = [
      { regex: `^(\\.\\./)+(${above.join('|')}|tools|test)[/.]`, message: 'Imports point down the layers.' },
    ];
    if (folder !== 'client') {
      patterns.push({ regex: '^@kubernetes/client-node', message: 'Only client/ uses client-node.' });
    }
    return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
  }),
);

export default defineConfig(
  { ignores: ['dist', '.tap'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['test/**/*.ts'], extends: [tseslint.configs.recommended] },
  {
    files: ['src/**/*.ts', 'tools/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  importDirection,
);
