import type { Bytes } from './bytes.ts';
import type { TemplateFunction } from './functions/signature.ts';
import type { Value } from './value.ts';

export type Operand =
  | { kind: 'constant'; value: Value }
  | { kind: 'dot' }
  | { kind: 'variable'; name: string }
  | { kind: 'function'; name: string; definition: TemplateFunction }
  | { kind: 'group'; pipeline: Pipeline }
  | { kind: 'fields'; of: Operand; names: string[] };

export interface SourcePosition {
  line: number;
  /** The template's own words, to quote in an error. */
  source?: string;
}

export interface Command extends SourcePosition {
  head: Operand;
  args: Operand[];
}

export interface Pipeline {
  variables: string[];
  /** `=` and not `:=`. */
  assigns: boolean;
  commands: Command[];
}

export interface Control {
  kind: 'if' | 'with' | 'range';
  line: number;
  pipeline: Pipeline;
  body: TemplateNode[];
  otherwise: TemplateNode[];
}

export type TemplateNode =
  | Control
  | { kind: 'text'; line: number; text: Bytes }
  | { kind: 'action'; line: number; pipeline: Pipeline }
  | { kind: 'template'; line: number; name: string; pipeline?: Pipeline };

export interface Template {
  body: TemplateNode[];
  definitions: Map<string, TemplateNode[]>;
}
