// Which of the plain files in an Application's folder Argo CD applies.
import { relative, sep } from 'node:path';
import { Budget, NotRunError } from '../../cel/budget.js';
import { matches } from '../../cel/pattern.js';
import { isWithin } from '../../manifest/files.js';
import { stringAt, valueAt } from '../../manifest/json.js';
import type { Deployed } from '../deployed.js';
import type { Layout } from '../layout.js';
import { folderOf, sourcesOf } from './sources.js';

/** Argo CD does not read a file that holds this. */
export const SKIP_MARKER = '+argocd:skip-file-rendering';

const MAX_STEPS = 1_000_000;
const WILDCARDS: Readonly<Record<string, string>> = { '*': '.*', '?': '.', '{': '(?:', '}': ')', '[!': '[^' };

/** Whether a source takes a file. Absent for a file outside its reach. */
export type Takes = (file: string) => boolean | undefined;

export function directoriesOf(application: Deployed, layout: Layout): Takes[] {
  return sourcesOf(application, layout).flatMap((source) => {
    const folder = folderOf(source, application, layout);
    if (folder === undefined) return [];
    const options = valueAt(source.value, 'directory');
    const [include, exclude] = ['include', 'exclude'].map((field) => toGlob(stringAt(options, field)));
    return (file: string) => {
      const name = isWithin(folder, file) ? relative(folder, file) : undefined;
      if (name === undefined || (name.includes(sep) && valueAt(options, 'recurse') !== true))
        return undefined;
      return include?.(name) !== false && exclude?.(name) !== true;
    };
  });
}

// In Argo CD's patterns a star matches a slash too.
function toGlob(glob: string | undefined): ((name: string) => boolean | undefined) | undefined {
  if (!glob) return undefined;
  const source = glob
    .replace(/\[!|[*?{}.+^$()|]/g, (sign) => WILDCARDS[sign] ?? `\\${sign}`)
    .replaceAll(',', glob.includes('{') ? '|' : ',');
  const pattern = { source: `^(?:${source})$` };
  return (name) => {
    try {
      return matches(pattern, name, new Budget(MAX_STEPS));
    } catch (error) {
      if (error instanceof NotRunError) return undefined;
      throw error;
    }
  };
}
