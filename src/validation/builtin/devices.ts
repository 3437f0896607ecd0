// Claims and classes of dynamic resource allocation.
import type { JsonObject } from '../../manifest/json.js';
import { dnsLabel, dnsSubdomain, driverName } from '../syntax/names.js';
import { matching, notBlank, oneOf, positive } from '../syntax/syntax.js';

import { forEachMap, hasItems, isSet, listOf, namesIn, numberOf, textOf } from './go-values.js';
import { pointer, required, type Area, type Broken } from './table.js';
import { onlyLabelsAndAnnotations } from './volumes.js';

const attribute = pointer(matching('be a domain and a name, such as "example.com/model"', /\//));

const request = {
  deviceClassName: required(dnsSubdomain),
  allocationMode: oneOf('ExactCount', 'All'),
  count: positive,
};

function countFitsMode({ allocationMode, count }: JsonObject, broken: Broken): void {
  if (allocationMode === 'All' && numberOf(count) !== 0) broken('allocationMode All takes no count', 'count');
}

function deviceClaim(claim: JsonObject, broken: Broken): void {
  const names = namesIn(claim.requests);
  forEachMap(claim.requests, ({ name, firstAvailable }) => {
    forEachMap(firstAvailable, (choice) => names.add(`${textOf(name)}/${textOf(choice.name)}`));
  });
  for (const field of ['constraints', 'config']) {
    forEachMap(claim[field], ({ requests }, at) => {
      listOf(requests).forEach((name, index) => {
        if (!names.has(name))
          broken("this must name one of the claim's requests", field, at, 'requests', index);
      });
    });
  }
}

export const devices: Area = {
  package: 'io.k8s.api.resource.v1',
  fields: {
    DeviceRequest: { name: required(dnsLabel) },
    ExactDeviceRequest: request,
    DeviceSubRequest: { ...request, name: required(dnsLabel) },
    DeviceSelector: { cel: required() },
    CELDeviceSelector: { expression: required(notBlank) },
    DeviceConstraint: { matchAttribute: attribute },
    DeviceClaimConfiguration: { opaque: required() },
    DeviceClassConfiguration: { opaque: required() },
    OpaqueDeviceConfiguration: { driver: required(driverName), parameters: required() },
  },
  rules: {
    ResourceClaimTemplateSpec: onlyLabelsAndAnnotations,
    DeviceClaim: deviceClaim,
    DeviceRequest: ({ exactly, firstAvailable }, broken) => {
      if (isSet(exactly) === hasItems(firstAvailable))
        broken('a request needs either exactly or firstAvailable', 'firstAvailable');
    },
    ExactDeviceRequest: countFitsMode,
    DeviceSubRequest: countFitsMode,
  },
};
