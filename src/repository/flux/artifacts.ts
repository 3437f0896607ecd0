// Flux's sources, as far as they are this repository.
import { posix } from 'node:path';
import { arrayAt, stringAt, type Json } from '../../manifest/json.js';
import type { Deployed } from '../deployed.js';
import type { Layout } from '../layout.js';
import type { Find } from '../references.js';

/** What `flux bootstrap` calls the repository that it runs from. */
const OWN_SOURCE = 'flux-system';

export function follow(reference: Json | undefined, find: Find): Deployed | undefined {
  return find(
    stringAt(reference, 'kind') ?? '',
    stringAt(reference, 'name'),
    stringAt(reference, 'namespace'),
  );
}

/** A path in the source that a reference names, if that source is this repository. */
export function inSource(
  reference: Json | undefined,
  path: string,
  from: Deployed,
  find: Find,
  layout: Layout,
): string | undefined {
  if (stringAt(reference, 'kind') === 'ExternalArtifact') {
    const copied = copiedFrom(reference, path, find);
    return copied && inSource(copied.source, copied.path, from, find, layout);
  }
  if (!['GitRepository', 'OCIRepository', 'Bucket'].includes(stringAt(reference, 'kind') ?? ''))
    return undefined;
  if (stringAt(reference, 'name') === OWN_SOURCE) return layout.pathIn(true, path, from.file);
  const source = stringAt(reference, 'kind') === 'GitRepository' ? follow(reference, find) : undefined;
  const isOwn = layout.isOwnUrl(stringAt(source?.object, 'spec', 'url'));
  // Another branch may hold quite other files, so there only a path that exists here counts.
  const isOtherBranch = !/^(main|master)$/.test(stringAt(source?.object, 'spec', 'ref', 'branch') ?? 'main');
  return layout.pathIn(isOwn && isOtherBranch ? undefined : isOwn, path, from.file);
}

/** Where an ArtifactGenerator takes a path of its artifact from, if it copies a whole folder there. */
function copiedFrom(
  reference: Json | undefined,
  path: string,
  find: Find,
): { source: Json; path: string } | undefined {
  const name = stringAt(reference, 'name');
  const spec = find('ArtifactGenerator', name, stringAt(reference, 'namespace'))?.object.spec;
  const artifact = arrayAt(spec, 'artifacts').find((entry) => stringAt(entry, 'name') === name);
  const wanted = posix.join('/', path, '/');
  return arrayAt(artifact, 'copy')
    .flatMap((copy) => {
      const [, alias, folder = ''] =
        /^@([^/]+)\/((?:[^*]*\/)?)(?:\*\*)?$/.exec(stringAt(copy, 'from') ?? '') ?? [];
      const to = (stringAt(copy, 'to') ?? '').replace('@artifact', '');
      const source = arrayAt(spec, 'sources').find((entry) => stringAt(entry, 'alias') === alias);
      const isCopied =
        alias !== undefined && wanted.startsWith(to) && stringAt(source, 'kind') !== 'ExternalArtifact';
      return source && isCopied ? [{ source, path: folder + wanted.slice(to.length) }] : [];
    })
    .at(-1);
}
