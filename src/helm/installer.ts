import type { Release } from './release.js';

export const FLUX_MANAGER = 'helm-controller';

/** The program that wrote a release record and will apply it. */
export interface Installer {
  /** nelm is also werf's engine. It keeps Helm's records, but applies them in its own way. */
  engine: 'helm' | 'nelm';
  /** Its field manager, where that is known. */
  manager?: string;
}

export function identifyInstaller({ info }: Release, manager?: string): Installer {
  // nelm may be embedded under any name. Unlike Helm, it gives a record a date but no description.
  const isNelm =
    /^(werf|nelm)/.test(manager ?? '') || (info.first_deployed !== undefined && !info.description);
  return { engine: isNelm ? 'nelm' : 'helm', manager };
}
