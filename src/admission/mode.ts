export const MODES = ['deny', 'audit', 'off'] as const;

export type Mode = (typeof MODES)[number];

export interface ModeSource {
  /** The mode in a namespace, or with none the cluster's, from what is already known. */
  lookup: (namespace: string | undefined) => Mode | Promise<Mode>;
  /** Asks the API server, as a SchemaSource does. */
  reread?: (namespace: string | undefined, since?: number) => Promise<Mode>;
}
