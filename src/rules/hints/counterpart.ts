// What a field is called in a sibling kind, or was called in a beta API that is gone.
import { isObject, valueAt, type Json } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { schemaAt } from '../../schema/schema.js';
import type { Inspection } from '../rule.js';
import { fits } from './fits.js';
import type { Hint } from './hint.js';

/** A counterpart counts wherever the schema declares it beside the key, so a CRD's pod template gets the hint too. */
const COUNTERPARTS: Record<string, readonly string[]> = {
  strategy: ['updateStrategy'],
  updateStrategy: ['strategy'],
  template: ['jobTemplate.spec.template'],
  selector: ['podSelector', 'metric.selector'],
  port: ['containerPort'],
  containerPort: ['targetPort'],
  path: ['mountPath'],
  name: ['secretName', 'claimName'],
  secretName: ['name'],
  configMapName: ['name'],
  size: ['resources.requests.storage', 'capacity.storage'],
  className: ['ingressClassName'],
  stringData: ['data'],
  containerSecurityContext: ['securityContext'],
  environment: ['env'],
  entrypoint: ['command'],

  backend: ['defaultBackend'],
  serviceName: ['service.name'],
  servicePort: ['service.port.number', 'service.port.name'],
  metricName: ['metric.name'],
  metricSelector: ['metric.selector'],
  targetValue: ['target.value'],
  targetAverageValue: ['target.averageValue'],
  targetAverageUtilization: ['target.averageUtilization'],
  version: ['versions.0.name'],
  validation: ['versions.0.schema'],
  webhookClientConfig: ['webhook.clientConfig'],
  assuredConcurrencyShares: ['nominalConcurrencyShares'],
};

const STATEFUL = 'only a StatefulSet has it';
const SCHEDULED = 'only a CronJob has it';
const REMOVED = 'it went with the beta APIs; remove it';

/** By built-in kind, the keys of `spec` that have no counterpart. */
const ADVICE: Record<string, Record<string, string>> = {
  Deployment: {
    serviceName: STATEFUL,
    podManagementPolicy: STATEFUL,
    volumeClaimTemplates: STATEFUL,
    rollbackTo: REMOVED,
  },
  DaemonSet: { replicas: 'a DaemonSet runs one pod on each node; remove it', templateGeneration: REMOVED },
  Job: {
    schedule: SCHEDULED,
    concurrencyPolicy: SCHEDULED,
    replicas: 'a Job has "parallelism" and "completions"',
  },
};

export function counterpart(
  { manifest, kind, schema }: Inspection,
  path: Path,
  value: Json,
): Hint | undefined {
  const key = String(path.at(-1));
  const parent = path.slice(0, -1);
  const advice =
    kind.source !== 'crd' && parent.join() === 'spec' ? valueAt(ADVICE, kind.kind, key) : undefined;
  if (typeof advice === 'string') return { type: 'advice', text: advice };

  const routes = Object.hasOwn(COUNTERPARTS, key) ? COUNTERPARTS[key] : undefined;
  const to = routes
    ?.map((route) => route.split('.').map((step) => (step === '0' ? 0 : step)))
    .find((steps) => {
      const own = schemaAt(schema, [...parent, ...steps]);
      const isTaken = valueAt(manifest.object, ...parent, ...steps) !== undefined;
      // A map may be of the old shape inside too, which is a finding of its own once it is renamed.
      return typeof own !== 'string' && !isTaken && fits(isObject(value) ? {} : value, own);
    });
  return to && { type: 'write-as', to };
}
