// What the stored object, or not knowing it, means for the findings of one write.
import { hideSecrets } from '../merge/hide-secrets.js';
import { operationOf, usesServerSideApply } from '../rules/origin.js';
import { isValidationFate } from '../validation/refusal.js';
import { isNeverRead } from './cluster-view.js';
import { customDoubts, neverStoredIn } from './custom-update.js';
import type { Doubt } from './doubt.js';
import { emptiedMaps } from './emptied-maps.js';
import { gapOf } from './failure.js';
import type { Found, Run } from './run.js';
import { identityOf, type Write } from './sequence.js';
import { isCompared, type Stored } from './stored.js';
import { judgeUpdate, type Judged } from './update.js';
import { asSent, exactWay, waysOf, type Meeting, type Ways } from './ways.js';

export function judgeStored(write: Write, stored: Stored, run: Run): Judged {
  const refusals = write.item.found.filter(({ fate }) => isValidationFate(fate));
  try {
    if (stored.state === 'unread') return judgeUnread(write, refusals, stored, run);
    const { manifest } = write;
    const meeting = meetingOf(write, stored, run);
    if (manifest === undefined || meeting === undefined) return { found: [], doubts: new Map() };
    const ways = waysFor(write, meeting, run);
    if (meeting.kind.source === 'builtin') return judgeUpdate(manifest, refusals, meeting, ways, run);
    const { doubts } = withDoubts(
      refusals,
      refusals.length === 0 ? () => undefined : customDoubts(manifest, meeting, ways, run),
    );
    return { found: emptiedMaps(write, meeting, ways, run), doubts };
  } catch (error) {
    // The stored object may be nested too deep, and must not cost the release its verdict.
    return judgeUnread(
      write,
      refusals,
      { state: 'unread', reason: gapOf(error).reason, hasFailed: true },
      run,
    );
  }
}

/** Nothing, unless both the manifest and the stored object are at hand. */
export function meetingOf(write: Write, stored: Stored, run: Run): Meeting | undefined {
  if (stored.state !== 'present' || write.manifest === undefined) return undefined;
  const { kind, object } = stored;
  const schema = kind.schemaOf(write.summary.type.version);
  const written = asSent(write, write.manifest.object, run);
  if (schema === undefined) return undefined;
  return run.deployer === undefined && kind.source === 'builtin'
    ? { kind, schema, written: hideSecrets(written), stored: hideSecrets(object) }
    : { kind, schema, written, stored: object };
}

export function waysFor(write: Write, meeting: Meeting, run: Run): Ways {
  if (run.deployer === undefined) return waysOf(meeting, run);
  const last = run.lastManifests?.get(identityOf(write.summary, write.item.subject.namespace));
  return exactWay(meeting, last, run.deployer.flags, run);
}

function withDoubts(refusals: readonly Found[], doubtAbout: (found: Found) => Doubt | undefined): Judged {
  const doubts = new Map<Found, Doubt>();
  for (const found of refusals) {
    const doubt = doubtAbout(found);
    if (doubt !== undefined) doubts.set(found, doubt);
  }
  return { found: [], doubts };
}

function judgeUnread(
  write: Write,
  refusals: readonly Found[],
  stored: Stored & { state: 'unread' },
  run: Run,
): Judged {
  const { manifest, kind, summary } = write;
  const { origin } = run.set;
  const unread: Doubt = { type: 'unread', what: 'the stored object', reason: stored.reason };
  const isCustom = kind?.source === 'crd';
  const isNeverStored =
    isCustom && manifest && refusals.length > 0 ? neverStoredIn(manifest, stored.kind, run) : undefined;
  const { doubts } = withDoubts(refusals, (found) => {
    if (found.fate === 'refused-unless-merged') return unread;
    // An update lets an unchanged invalid value through, but not in metadata.
    if (found.path[0] === 'metadata') return undefined;
    if (isCustom) return isNeverStored?.(found) ? undefined : { type: 'may-be-stored' };
    const mayBeFolded = found.fault.type === 'repeated-entry' && !usesServerSideApply(origin);
    return mayBeFolded || (operationOf(origin) === 'upgrade' && !isNeverRead(summary.type))
      ? unread
      : undefined;
  });
  const rule = run.policy.rules.find(({ onUpdate }) => onUpdate);
  // A dry run has its own note for what it cannot try.
  if (rule === undefined || !stored.hasFailed || !isCompared(write, run) || run.deployer)
    return { found: [], doubts };
  const fault = { type: 'not-run', reason: `the stored object cannot be read: ${stored.reason}` } as const;
  return { found: [{ rule, path: [], fault, fate: 'tolerated' }], doubts };
}
