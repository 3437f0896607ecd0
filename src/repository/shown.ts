// Places as the user reads them: at the line to change, and with paths written as on the command line.
import { isAbsolute, join, relative, resolve } from 'node:path';
import { isWithin, realPath, statsOf } from '../manifest/files.js';
import type { Document } from '../manifest/manifest.js';
import type { ManifestSet } from '../pipeline/read.js';
import type { Finding, Verdict } from '../pipeline/verdict.js';

export type Show = (file: string) => string;

/** A set that was built or rendered. Its documents know which file wrote each field. */
export type RenderedSet = ManifestSet & { documents: readonly Document[] };

/** Writes a real path the way that the user wrote the one that it lies in. */
export function shownAs(paths: readonly string[]): Show {
  const given = paths.map((path) => ({ path, real: realPath(path) }));
  const exact = new Map(given.toReversed().map(({ path, real }) => [real, path]));
  const folders = given.filter(({ real }) => statsOf(real)?.isDirectory());
  const here = realPath('.');
  const areAbsolute = paths.every((path) => isAbsolute(path));
  return (file) => {
    const named = isAbsolute(file) ? exact.get(file) : file;
    if (named !== undefined) return named;
    const holder = folders.find(({ real }) => isWithin(real, file));
    if (holder !== undefined) return join(holder.path, relative(holder.real, file));
    return areAbsolute ? resolve(file) : relative(here, file);
  };
}

/** The verdicts are those of the set's documents, in their order, and then those of its values and patches. */
export function shownVerdicts(verdicts: readonly Verdict[], set: RenderedSet, show: Show): Verdict[] {
  return verdicts.map((verdict, index): Verdict => {
    const document = set.documents[index];
    const locate = document?.status === 'manifest' ? document.locate : undefined;
    const needsLine = verdict.status === 'unchecked' || verdict.passedOver !== undefined;
    const isOfValues = document === undefined && verdict.subject.file === undefined;
    const found = isOfValues ? set.locateValue?.([]) : needsLine ? locate?.([]) : undefined;
    const { file = verdict.subject.file, line = verdict.subject.line } = found ?? {};
    const subject = { ...verdict.subject, file: file === undefined ? undefined : show(file), line };
    if (verdict.status !== 'findings') return { ...verdict, subject };

    const findings = verdict.findings.map((finding): Finding => {
      const own = finding.written();
      const place = own?.file === undefined ? (locate?.(finding.path) ?? { file, line }) : own;
      const written = {
        ...own,
        file: place.file === undefined ? undefined : show(place.file),
        line: place.line,
      };
      return { ...finding, written: () => written };
    });
    return { ...verdict, subject, findings, rest: verdict.rest && { ...verdict.rest, subject } };
  });
}
