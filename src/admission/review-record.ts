import { checkRelease } from '../check/check-release.js';
import { failureOf } from '../check/failure.js';
import { unchecked, type Subject, type Unchecked } from '../check/verdict.js';
import { decodeRecord, RecordError } from '../helm/decode.js';
import type { Release } from '../helm/release.js';
import { isPending } from '../helm/stored-record.js';
import { shorten } from '../manifest/path.js';
import { joined } from '../report/phrases.js';
import { decide, type Decision } from './decision.js';
import { MAX_ERRORS, type Gate } from './gate.js';
import { decideUnread, type RecordReview } from './route.js';

const MAX_TITLE_LENGTH = 200;

/** The first origin: the record that Helm writes before it applies anything. */
export async function reviewRecord(
  review: RecordReview,
  { policy, schemas, modes }: Gate,
): Promise<Decision> {
  let release: Release;
  try {
    release = decodeRecord(review.record);
  } catch (error) {
    return decideUnread('release', recordFailure(review.subject, error), modes);
  }
  // Flux keeps a record in its own namespace, whichever it installs into.
  const namespace = release.namespace || review.subject.namespace;
  const mode = await modes.lookup(namespace);
  const { status } = release.info;
  if (mode === 'off' || !isPending(status)) return { origin: 'release', mode, outcome: 'skipped' };

  const operation = status === 'pending-install' ? 'install' : 'upgrade';
  const verdicts = await checkRelease(release, schemas, {
    policy,
    operation,
    namespace,
    requester: review.requester,
    maxErrors: MAX_ERRORS,
  });
  return decide({ origin: 'release', title: titleOf(release), namespace, mode }, verdicts, modes);
}

export function recordFailure(subject: Subject, error: unknown): Unchecked {
  if (!(error instanceof RecordError)) return failureOf(subject, error);
  return unchecked(subject, 'unreadable', `the release record cannot be read: ${error.message}`);
}

function titleOf({ name, chart }: Release): string {
  const chartName = joined(' ', chart?.metadata?.name, chart?.metadata?.version);
  return shorten(
    chartName === '' ? `release ${name}` : `release ${name} (chart ${chartName})`,
    MAX_TITLE_LENGTH,
  );
}
