import { admitWrite } from '../../src/admission/admit.js';
import { readRequest } from '../../src/admission/review.js';
import { route } from '../../src/admission/route.js';
import { toPolicy } from '../../src/configuration/policy.js';
import { buildApp } from '../../src/server/app.js';
import { createReviewer } from '../../src/server/reviewer.js';
import { reviewOf } from '../../tools/releases.js';
import { builtins } from './check.js';

/** The webhook in this process, with no cluster. The namespace `audited` is in audit mode. */
export function appWith({
  modes = { lookup: (namespace) => (namespace === 'audited' ? 'audit' : 'deny') },
  configuration = {},
  schemas = builtins,
  cluster = undefined,
} = {}) {
  const environment = { policy: toPolicy(configuration), schemas, modes, cluster };
  const decisions = [];
  const app = buildApp({
    reviewer: createReviewer(environment, ({ body, deadline }) =>
      admitWrite(route(readRequest(body)), environment, deadline),
    ),
    state: () => 'starting',
    onDecision: (_, decision) => decisions.push(decision),
  });
  const post = (payload, type = 'application/json') =>
    app.inject({ method: 'POST', url: '/validate', payload, headers: { 'content-type': type } });
  const respond = async (object, more?) =>
    (await post(JSON.stringify(reviewOf(object, more)))).json().response;
  const verdict = async (object, more?) => {
    const { allowed, warnings } = await respond(object, more);
    return allowed ? (warnings?.join('\n') ?? 'passed') : 'denied';
  };
  return { app, post, respond, verdict, decisions };
}
