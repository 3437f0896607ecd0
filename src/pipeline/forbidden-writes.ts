// Whether the requester may make a write. What a role's escalation or a policy refuses is left to the dry run.
import { installerOf, operationOf, usesServerSideApply } from '../rules/origin.js';
import type { Doubt } from './doubt.js';
import { meetingOf } from './judge-stored.js';
import { binds, grants, isRbac, reaches, type Action, type Identity, type AskAccess } from './rights.js';
import type { Found, Run } from './run.js';
import type { Write } from './sequence.js';
import type { Stored } from './stored.js';
import { isCertainChange, type Judged } from './update.js';

/** Other programs may write their records and their objects as different users. */
const SAME_USER = /^(helm|helm-controller)$/i;

type Forbidden = { verb: string; doubt?: Doubt } | { unread: string };

/** Gives nothing where the requester's rights are not in question. */
export function forbiddenWrites(
  writes: readonly Write[],
  review: AskAccess | undefined,
  storedOf: (write: Write) => Promise<Stored>,
  run: Run,
): ((write: Write) => Promise<Judged | undefined>) | undefined {
  const { origin, requester } = run.set;
  const rule = run.policy.rules.find(({ id }) => id === 'forbidden');
  if (!rule || !review || !requester?.username || !SAME_USER.test(installerOf(origin)?.manager ?? ''))
    return undefined;
  const who: Identity = {
    user: requester.username,
    groups: requester.groups,
    uid: requester.uid,
    extra: requester.extra,
  };
  const givers = writes.filter(({ summary: { type } }) => isRbac(type) || type.kind === 'Namespace');
  const mayGive = (giver: Write, action: Action): boolean => {
    const { type, name } = giver.summary;
    if (type.kind === 'Namespace') return name === action.namespace;
    return reaches(giver, action) && (binds(giver, who) || grants(giver.manifest?.object, action));
  };
  let hasSaidUnread = false;

  return async (write) => {
    const { kind, summary, namespace } = write;
    if (kind === undefined || kind.plural === '' || write.turn.phase === 'crds') return undefined;
    const actionOf = (verb: string): Action => ({
      verb,
      group: kind.group,
      resource: kind.plural,
      namespace,
      name: summary.name,
    });
    const refused = await refusedVerb(write, (verb) => review(who, actionOf(verb)), storedOf, run);
    if (refused === undefined || ('unread' in refused && hasSaidUnread)) return undefined;
    if ('unread' in refused) {
      hasSaidUnread = true;
      const fault = {
        type: 'not-run',
        reason: `the deployer's rights cannot be read: ${refused.unread}`,
      } as const;
      return { found: [{ rule, path: [], fault, fate: 'tolerated' }], doubts: new Map() };
    }
    const found: Found = {
      rule,
      path: [],
      fault: { type: 'forbidden', verb: refused.verb },
      fate: 'unappliable',
    };
    const mayGain = givers.some((giver) => giver.step < write.step && mayGive(giver, actionOf(refused.verb)));
    const doubt = mayGain ? ({ type: 'gains-rights' } as const) : refused.doubt;
    return { found: [found], doubts: new Map(doubt && [[found, doubt]]) };
  };
}

async function refusedVerb(
  write: Write,
  review: (verb: string) => ReturnType<AskAccess>,
  storedOf: (write: Write) => Promise<Stored>,
  run: Run,
): Promise<Forbidden | undefined> {
  const { origin } = run.set;
  const [create, patch] = await Promise.all([review('create'), review('patch')]);
  if ('unread' in create) return create;
  if ('unread' in patch) return patch;
  // An apply is a patch, even of an object that is not there or does not change.
  if (!patch.value && usesServerSideApply(origin)) return { verb: 'patch' };
  if (create.value && patch.value) return undefined;

  const stored = await storedOf(write);
  if (stored.state === 'absent') return create.value ? undefined : { verb: 'create' };
  if (stored.state === 'unread') {
    const doubt = { type: 'unread', what: 'the stored object', reason: stored.reason } as const;
    return create.value || (patch.value && operationOf(origin) === 'upgrade')
      ? undefined
      : { verb: 'create', doubt };
  }
  // An empty patch is no write, so it needs no right.
  const meeting = meetingOf(write, stored, run);
  if (patch.value || meeting === undefined || !isCertainChange(meeting)) return undefined;
  const update = await review('update');
  return 'unread' in update ? update : { verb: 'patch', doubt: update.value ? { type: 'force' } : undefined };
}
