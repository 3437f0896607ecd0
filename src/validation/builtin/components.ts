// All areas' tables, by the full name of the OpenAPI component.
import { admission } from './admission.js';
import { autoscaling, autoscalingV1 } from './autoscaling.js';
import { apiServices, leases, namespaces, priorityClasses, runtimeClasses } from './cluster.js';
import { config } from './config.js';
import { containers } from './containers.js';
import { crds } from './crds.js';
import { devices } from './devices.js';
import { flowControl } from './flow-control.js';
import { jobs } from './jobs.js';
import { metadata } from './metadata.js';
import { networking } from './networking.js';
import { pods } from './pods.js';
import { rbac } from './rbac.js';
import { resources } from './resources.js';
import { scheduling } from './scheduling.js';
import { security } from './security.js';
import { endpointSlices, services } from './services.js';
import { persistentVolumes, storageClasses } from './storage.js';
import type { Area, Field, CrossCheck } from './table.js';
import { volumes } from './volumes.js';
import { disruptionBudgets, replicationControllers, workloads } from './workloads.js';

export interface Component {
  fields: Map<string, Field>;
  required: string[];
  rules: CrossCheck[];
}

function byComponent(areas: readonly Area[]): ReadonlyMap<string | undefined, Component> {
  const components = new Map<string, Component>();
  const componentOf = (area: Area, shortName: string): Component => {
    const name = `${area.package}.${shortName}`;
    const component = components.get(name) ?? { fields: new Map(), required: [], rules: [] };
    components.set(name, component);
    return component;
  };
  for (const area of areas) {
    for (const [name, rule] of Object.entries(area.rules ?? {})) componentOf(area, name).rules.push(rule);
    for (const [name, fields] of Object.entries(area.fields ?? {})) {
      const component = componentOf(area, name);
      for (const [key, field] of Object.entries(fields)) {
        component.fields.set(key, field);
        if (field.required) component.required.push(key);
      }
    }
  }
  return components;
}

export const COMPONENTS = byComponent([
  ...[metadata, containers, resources, pods, scheduling, security, volumes, config],
  ...[workloads, replicationControllers, disruptionBudgets, jobs, autoscaling, autoscalingV1],
  ...[services, endpointSlices, networking, persistentVolumes, storageClasses, devices],
  ...[rbac, admission, crds, flowControl, namespaces, priorityClasses, runtimeClasses, leases, apiServices],
]);
