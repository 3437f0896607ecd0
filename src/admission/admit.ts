import { decodeRecord } from '../helm/decode.js';
import type { Release } from '../helm/release.js';
import { isPending } from '../helm/stored-record.js';
import { toManifest } from '../manifest/manifest.js';
import { checkApplied } from '../pipeline/applied.js';
import { failureOf, gapOf } from '../pipeline/failure.js';
import { checkSet } from '../pipeline/pipeline.js';
import { readRelease } from '../pipeline/read.js';
import type { Setting } from '../pipeline/run.js';
import type { Gap, Verdict } from '../pipeline/verdict.js';
import { nameOf, releaseTitle } from '../report/phrases.js';
import { refuses, toDecision, type Decision, type Heading } from './decision.js';
import type { ModeSource } from './mode.js';
import type { ObjectWrite, RecordWrite } from './route.js';

// More errors than this in one object change nothing about a review, and cost everyone time.
const MAX_ERRORS = 1000;

/** All that a review needs from outside. */
export interface Environment extends Setting {
  modes: ModeSource;
}

/** The record that Helm writes before it applies anything. */
export function admitRecord(write: RecordWrite, environment: Environment): Promise<Decision> {
  let release: Release;
  try {
    release = decodeRecord(write.record);
  } catch (error) {
    return admitUnread(write, gapOf(error), environment.modes);
  }
  const { status } = release.info;
  const set = readRelease(
    release,
    status === 'pending-install' ? 'install' : 'upgrade',
    write.subject.namespace,
  );
  const heading = { origin: write.origin, title: releaseTitle(release), namespace: set.namespace };
  const check = (): Promise<Verdict[]> =>
    checkSet({ ...set, requester: write.requester }, { ...environment, maxErrors: MAX_ERRORS });
  return admit(heading, environment.modes, isPending(status) ? check : undefined);
}

/** Any other write: its last-applied annotation, and the object itself. */
export async function admitObject(write: ObjectWrite, environment: Environment): Promise<Decision> {
  // A built-in object has been through its Go type, so it holds nothing more to lose.
  const isBuiltin = (await environment.schemas.lookup(write.type))?.source === 'builtin';
  const itself = isBuiltin ? undefined : toManifest(write.object);
  const check = (): Promise<Verdict[]> => checkApplied({ ...write, itself }, environment);
  return admit(headingOf(write), environment.modes, (write.written ?? itself) && check);
}

/** A write whose content was never seen. */
export function admitUnread(
  write: RecordWrite | ObjectWrite,
  gap: Gap,
  modes: ModeSource,
): Promise<Decision> {
  return admit(headingOf(write), modes, () => [{ status: 'unchecked', subject: write.subject, ...gap }]);
}

function headingOf({ origin, subject }: RecordWrite | ObjectWrite): Heading {
  return { origin, title: nameOf(subject), namespace: subject.namespace };
}

async function admit(
  heading: Heading,
  modes: ModeSource,
  check: (() => Verdict[] | Promise<Verdict[]>) | undefined,
): Promise<Decision> {
  const { origin, namespace } = heading;
  let mode = await modes.lookup(namespace);
  let verdicts = mode === 'off' ? undefined : await check?.();
  let isModeKnown = true;
  if (mode === 'deny' && verdicts !== undefined && modes.reread !== undefined && refuses(origin, verdicts)) {
    // The namespace may have been labelled a moment ago.
    try {
      mode = await modes.reread(namespace);
    } catch (error) {
      verdicts = [...verdicts, failureOf({ kind: 'Namespace', name: namespace }, error)];
      isModeKnown = false;
    }
  }
  return toDecision(heading, { mode, isModeKnown }, mode === 'off' ? undefined : verdicts);
}
