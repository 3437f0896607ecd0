import { checkDocuments } from '../check/check-documents.js';
import type { Context } from '../check/context.js';
import { exemptOf, findingsOf, restOf, toVerdict, type Subject, type Verdict } from '../check/verdict.js';
import { stringAt, type JsonObject } from '../manifest/json.js';
import type { Document, Manifest } from '../manifest/manifest.js';
import type { SchemaSource } from '../schema/kind.js';

/** An object that the API server has validated, and the two ways in which a lost field can still show. */
export interface Views {
  subject: Subject;
  object: JsonObject;
  /** From its last-applied annotation. */
  written: Document | undefined;
  itself: Manifest | undefined;
  warnOnly?: { written: boolean; itself: boolean };
}

export function helmReleaseOf(object: JsonObject): string | undefined {
  return stringAt(object, 'metadata', 'annotations', 'meta.helm.sh/release-name');
}

export async function checkObject(
  { subject, object, written, itself, warnOnly }: Views,
  schemas: SchemaSource,
  { policy, requester, previous }: Pick<Context, 'policy' | 'requester' | 'previous'>,
): Promise<Verdict[]> {
  const { namespace } = subject;
  const release = helmReleaseOf(object);
  const check = async (
    document: Document,
    decoded: boolean,
    warns?: boolean,
  ): Promise<Verdict | undefined> => {
    const context = {
      policy,
      requester,
      previous,
      namespace,
      release,
      validated: true,
      decoded,
      warnOnly: warns,
    };
    const [verdict] = await checkDocuments([document], schemas, context);
    return verdict && document.status !== 'manifest' ? { ...verdict, subject } : verdict;
  };
  const second = itself && check(itself, true, warnOnly?.itself);
  return merge(written && (await check(written, false, warnOnly?.written)), second && (await second));
}

// Both views can show one mistake, or lack one schema.
function merge(first: Verdict | undefined, second: Verdict | undefined): Verdict[] {
  if (first === undefined || second === undefined)
    return [first, second].filter((verdict) => verdict !== undefined);
  if (first.status === 'unchecked' || second.status === 'unchecked') {
    return first.status === second.status ? [first] : [first, second];
  }
  const seen = new Set(findingsOf(first).map(({ path }) => path));
  const findings = [...findingsOf(first), ...findingsOf(second).filter(({ path }) => !seen.has(path))];
  const exempt = exemptOf(first).length > 0 ? exemptOf(first) : exemptOf(second);
  const merged = toVerdict(first.subject, findings, exempt);
  return [merged.status === 'findings' ? { ...merged, rest: restOf(first) ?? restOf(second) } : merged];
}
