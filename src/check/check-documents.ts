import { groupKindOf, type Document, type Manifest, type TypeName } from '../manifest/manifest.js';
import { crdDefect, isCrd } from '../schema/crd.js';
import type { Kind, SchemaSource } from '../schema/kind.js';
import { subjectOf, type Context } from './context.js';
import { failureOf } from './failure.js';
import { isClusterRbac, isIdleHook, rewrittenByHook } from './hooks.js';
import { judge } from './judge.js';
import { localCrds } from './local-crds.js';
import { hasError, unchecked, type Verdict } from './verdict.js';

type Reread = NonNullable<SchemaSource['reread']>;

/** One verdict for each document, in their order. The webhook and the CLI both decide here. */
export async function checkDocuments(
  documents: Iterable<Document>,
  schemas: SchemaSource,
  context: Context,
): Promise<Verdict[]> {
  const lookup = oncePerType(schemas.lookup, groupKindOf);
  const reread =
    schemas.reread && oncePerType(schemas.reread, (type) => `${groupKindOf(type)}/${type.version}`);
  const crds = localCrds(schemas);
  // By file: among many rendered charts, one's hook says nothing about another's.
  const rbac = new Map<string | undefined, Manifest[]>();
  const verdicts: (Verdict | Manifest)[] = [];

  // Built-in kinds are settled as they are read, so that a large input is never in memory whole.
  for (const document of documents) {
    if (document.status !== 'manifest') {
      const cause = document.status === 'limit' ? 'limit' : 'unreadable';
      verdicts.push(unchecked(subjectOf(document, context), cause, document.reason));
      continue;
    }
    if (isCrd(document) && !context.validated && !isIdleHook(document, context.operation)) crds.add(document);
    if (isClusterRbac(document)) {
      const { file } = document.place;
      if (!rbac.has(file)) rbac.set(file, []);
      rbac.get(file)?.push(document);
    }
    const kind = await lookup(document.type).catch(() => undefined);
    const verdict = kind?.source === 'builtin' ? judgeWhole(document, kind, context) : undefined;
    verdicts.push(verdict === undefined || (reread && needsConfirming(verdict)) ? document : verdict);
  }

  if (verdicts.every((entry) => entry.status !== 'manifest')) return verdicts;

  const rewritten = new Map(
    [...rbac].map(([file, roles]) => [file, rewrittenByHook(roles, context.operation)]),
  );
  const settle = async (manifest: Manifest): Promise<Verdict> => {
    const isRewritten = rewritten.get(manifest.place.file);
    const judgeBy = (kind: Kind | undefined): Verdict =>
      judgeWhole(manifest, kind, kind && isRewritten?.(kind) ? { ...context, warnOnly: true } : context);
    try {
      const local = crds.kindOf(manifest);
      if (local !== undefined) return judgeBy(await local);
      const known = await lookup(manifest.type);
      const verdict = judgeBy(known);
      if (reread === undefined || !needsConfirming(verdict)) return verdict;
      const current = await reread(manifest.type);
      return current === known ? verdict : judgeBy(current);
    } catch (error) {
      return failureOf(subjectOf(manifest, context), error);
    }
  };
  return Promise.all(verdicts.map(async (entry) => (entry.status === 'manifest' ? settle(entry) : entry)));
}

// The cache can be a moment behind, so neither a denial nor a miss rests on it.
function needsConfirming(verdict: Verdict): boolean {
  return hasError(verdict) || (verdict.status === 'unchecked' && verdict.cause === 'no-schema');
}

// A CRD that defines nothing has only warnings by the rules, and must not pass for sound.
function judgeWhole(manifest: Manifest, kind: Kind | undefined, context: Context): Verdict {
  const verdict = judge(manifest, kind, context);
  const defect =
    isCrd(manifest) && !context.validated && !hasError(verdict) ? crdDefect(manifest.object) : undefined;
  return defect === undefined ? verdict : unchecked(verdict.subject, 'unreadable', `broken CRD: ${defect}`);
}

function oncePerType(find: SchemaSource['lookup'], keyOf: (type: TypeName) => string): Reread {
  const answers = new Map<string, Promise<Kind | undefined>>();
  return (type) => {
    const key = keyOf(type);
    const answer = answers.get(key) ?? (async () => find(type))();
    answers.set(key, answer);
    return answer;
  };
}
