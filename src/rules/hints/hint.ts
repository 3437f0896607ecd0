import type { Path } from '../../manifest/path.js';
import type { Cure } from '../../validation/refusal.js';

/** The likely cure of a fault. `report/hints.ts` puts it in words. */
export type Hint =
  | Cure
  | { type: 'rename'; to: string }
  /** `to` is the object that declares the field. It shares its first `shared` steps with `from`. */
  | { type: 'move'; from: Path; to: Path; shared: number }
  | { type: 'other-version'; apiVersions: readonly string[]; rename: string | undefined }
  | { type: 'stored-as'; storageVersion: string; name: string }
  /** A field or value that stands for this one, in another place. */
  | { type: 'write-as'; to: Path }
  | { type: 'or-subchart-crds'; first: Hint | undefined }
  | { type: 'nest' | 'unwrap' }
  | { type: 'apply-crds' | 'quote' | 'unquote' | 'make-list' | 'remove-item' | 'space-after-colon' };
