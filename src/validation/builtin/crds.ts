import type { JsonObject } from '../../manifest/json.js';
import { dns1035Label, inAnyCase, isDnsSubdomain, nameSyntax } from '../syntax/names.js';
import { matching, maxBytes, oneOf } from '../syntax/syntax.js';
import { clientConfig, oneDestination, reviewVersions, serviceReference } from './admission.js';
import { compilerForCrd, structuralSchema } from './crd-schemas.js';
import { forEachMap, hasItems, isSet, listOf, mapOf, textOf } from './go-values.js';
import { each, required, type Area, type Broken } from './table.js';

const APPROVAL = 'api-approved.kubernetes.io';
const kindName = inAnyCase(dns1035Label);
const jsonPath = matching('start with "."', /^\./);
const group = nameSyntax(
  'be a domain name with a dot, in lower case',
  (name) => isDnsSubdomain(name) && name.includes('.'),
);

function definition({ metadata, spec }: JsonObject, broken: Broken): void {
  const { name, annotations } = mapOf(metadata);
  const [plural, groupName] = [textOf(mapOf(mapOf(spec).names).plural), textOf(mapOf(spec).group)];
  if (plural !== '' && groupName !== '' && isSet(name) && name !== `${plural}.${groupName}`) {
    broken("a CRD's name must be its plural, a dot and its group", 'metadata', 'name');
  }
  if (
    /(^|\.)(k8s|kubernetes)\.io$/.test(groupName) &&
    !/^unapproved|:\/\//.test(textOf(mapOf(annotations)[APPROVAL]))
  ) {
    broken(
      `a group of Kubernetes needs the annotation ${APPROVAL}, with a URL or "unapproved"`,
      'spec',
      'group',
    );
  }
}

function definitionSpec({ versions, preserveUnknownFields }: JsonObject, broken: Broken): void {
  if (
    hasItems(versions) &&
    listOf(versions).filter((version) => mapOf(version).storage === true).length !== 1
  ) {
    broken('exactly one version must be the storage version', 'versions');
  }
  if (preserveUnknownFields === true) {
    broken(
      'a new CRD keeps unknown fields only by x-kubernetes-preserve-unknown-fields',
      'preserveUnknownFields',
    );
    return;
  }
  const compiler = compilerForCrd();
  forEachMap(versions, ({ schema, deprecated, deprecationWarning }, index) => {
    const root = mapOf(schema).openAPIV3Schema;
    const path = ['versions', index, 'schema', 'openAPIV3Schema'];
    if (isSet(root)) structuralSchema(mapOf(root), broken, path, compiler);
    else broken('each version needs a schema', ...path);
    if (isSet(deprecationWarning) && deprecated !== true) {
      broken('only a deprecated version may have a warning', 'versions', index, 'deprecationWarning');
    }
  });
}

function conversion({ strategy, webhook }: JsonObject, broken: Broken): void {
  const { clientConfig: client, conversionReviewVersions } = mapOf(webhook);
  if (strategy === 'Webhook' && !isSet(client))
    broken('strategy Webhook needs webhook.clientConfig', 'webhook');
  if (strategy === 'Webhook' && isSet(client) && !hasItems(conversionReviewVersions)) {
    broken('strategy Webhook needs conversionReviewVersions', 'webhook', 'conversionReviewVersions');
  }
  if (strategy === 'None' && (isSet(client) || hasItems(conversionReviewVersions))) {
    broken('webhook is only for strategy Webhook', 'webhook');
  }
}

export const crds: Area = {
  package: 'io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1',
  fields: {
    CustomResourceDefinition: { spec: required() },
    CustomResourceDefinitionSpec: {
      group: required(group),
      names: required(),
      scope: required(oneOf('Namespaced', 'Cluster')),
      versions: required(),
    },
    CustomResourceDefinitionNames: {
      plural: required(dns1035Label),
      singular: dns1035Label,
      kind: required(kindName),
      listKind: kindName,
      shortNames: each(dns1035Label),
      categories: each(dns1035Label),
    },
    CustomResourceDefinitionVersion: { name: required(dns1035Label), deprecationWarning: maxBytes(256) },
    CustomResourceColumnDefinition: {
      name: required(),
      type: required(oneOf('integer', 'number', 'string', 'boolean', 'date')),
      format: oneOf('int32', 'int64', 'float', 'double', 'byte', 'date', 'date-time', 'password'),
      jsonPath: required(jsonPath),
    },
    CustomResourceSubresourceScale: {
      specReplicasPath: required(matching('start with ".spec."', /^\.spec\./)),
      statusReplicasPath: required(matching('start with ".status."', /^\.status\./)),
      labelSelectorPath: matching('start with ".spec." or ".status."', /^\.(spec|status)\./),
    },
    CustomResourceConversion: { strategy: required(oneOf('None', 'Webhook')) },
    WebhookConversion: { conversionReviewVersions: { ...reviewVersions, required: false } },
    WebhookClientConfig: clientConfig,
    ServiceReference: serviceReference,
  },
  rules: {
    CustomResourceDefinition: definition,
    CustomResourceDefinitionSpec: definitionSpec,
    CustomResourceDefinitionNames: ({ kind, listKind }, broken) => {
      if (textOf(kind) !== '' && kind === listKind) broken('listKind must differ from kind', 'listKind');
    },
    CustomResourceConversion: conversion,
    WebhookClientConfig: oneDestination,
  },
};
