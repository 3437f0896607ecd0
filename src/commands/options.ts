import manifest from '../../package.json' with { type: 'json' };
import type { Mode } from '../admission/gate.js';

export const VERSION = manifest.version;

export const OUTPUTS = ['text', 'json', 'sarif', 'junit'] as const;

export type Output = (typeof OUTPUTS)[number];

interface SharedOptions {
  crds?: string[];
  kubeconfig?: string;
  config?: string;
}

export interface CheckOptions extends SharedOptions {
  kubeVersion: string;
  cluster?: boolean;
  namespace?: string;
  release?: string;
  output: Output;
  ignoreMissingSchemas?: boolean;
}

export interface ScanOptions extends SharedOptions {
  namespace?: string;
  output: Output | 'exemptions';
  ignoreMissingSchemas?: boolean;
}

export interface ServeOptions extends SharedOptions {
  offline?: boolean;
  kubeVersion: string;
  host: string;
  port: number;
  metricsPort?: number;
  mode: Mode;
  tlsCertFile?: string;
  tlsKeyFile?: string;
  caSecret?: string;
  dnsName?: string[];
  webhookConfiguration?: string;
  maintainObjectRules?: boolean;
  shutdownDelay: number;
  logLevel: string;
}

export interface ProbeOptions {
  namespace: string;
  kubeconfig?: string;
}

/** How long the CLI waits on a silent API server. */
export const CLI_SILENCE_MS = 30_000;
