// Files as people keep them: with other YAML among them, and with what Flux has yet to fill in.
import { readDocuments } from '../manifest/documents.js';
import { causeOf, decode, InputError, MANIFEST_FILE, readStdin, readText, STDIN } from '../manifest/files.js';
import { valueAt } from '../manifest/json.js';
import type { Document, Manifest } from '../manifest/manifest.js';
import { holdsPlaceholder } from '../manifest/placeholders.js';
import { withUnknownDeployer } from './deployed.js';

const TOOL_GROUP =
  /(^|\.)config\.k8s\.io$|^(skaffold|backstage\.io|kind\.x-k8s\.io|k3d\.io|kpt\.dev|eksctl\.io|(audit|kubeadm)\.k8s\.io)$/;
const BUILT_IN = /^(v1$|(apps|batch|policy|autoscaling|[\w.]+\.k8s\.io)\/)/;

export interface FileOptions {
  /** Takes each document that is plainly not a manifest. Without it, they are unreadable. */
  onOther?: () => void;
  /** It was found in a folder, and not named. */
  isFound?: boolean;
}

export function* fileDocuments(
  file: string,
  text: string,
  { onOther, isFound }: FileOptions,
): Generator<Document> {
  const mayBeOther = isFound || !MANIFEST_FILE.test(file);
  if (onOther && mayBeOther && !/apiVersion|^[ \t"'{-]*kind["']?:/m.test(text)) {
    if (text.trim() !== '') onOther();
    return;
  }
  const hasPlaceholders = holdsPlaceholder(text);
  for (const document of readDocuments(text, { file })) {
    if (document.status !== 'manifest') {
      if (onOther && document.status === 'other') onOther();
      else yield document;
    } else if (document.type.group === 'kustomize.config.k8s.io' || (onOther && isForTool(document))) {
      onOther?.();
    } else {
      // Nothing fills in what Helm has rendered.
      yield hasPlaceholders && document.place.template === undefined
        ? withUnknownDeployer(document)
        : document;
    }
  }
}

/** The documents of standard input and of pipes. What cannot be read, such as a missing file, is a document too. */
export async function readStreams(
  paths: readonly string[],
  onOther: () => void,
): Promise<Iterable<Document>> {
  const stdin = paths.includes(STDIN) ? await readStdin() : undefined;
  return (function* () {
    for (const path of new Set(paths)) {
      const file = path === STDIN ? 'stdin' : path;
      try {
        if (stdin === undefined || path !== STDIN) yield* fileDocuments(file, readText(path), { onOther });
        // In `helm template . | fieldgate check -` a failed Helm leaves nothing, which must not pass.
        else if (stdin.length === 0)
          throw new InputError('it is empty; did the command before the pipe fail?');
        else yield* fileDocuments(file, decode(stdin), {});
      } catch (error) {
        yield { status: 'unreadable', reason: causeOf(error), place: { file } };
      }
    }
  })();
}

// Many programs give their configuration an apiVersion and a kind.
function isForTool({ object, apiVersion, type }: Manifest): boolean {
  return (
    TOOL_GROUP.test(type.group) ||
    type.kind.startsWith('ENC[') ||
    (!Object.keys(object).some((key) => /^(met|spec$|data$)/i.test(key)) &&
      (type.kind === 'Config' || !BUILT_IN.test(apiVersion))) ||
    valueAt(object, 'metadata', 'annotations', 'config.kubernetes.io/local-config') === 'true'
  );
}
