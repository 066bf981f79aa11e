import { type Bytes, decode, isText } from './bytes.ts';
import { evaluate, type Scope } from './evaluate.ts';
import { fault } from './fault.ts';
import { show } from './format/printf.ts';
import { checkTextLength, LIMITS } from './limits.ts';
import type { RenderBudget } from './render-budget.ts';
import type { Control, SourcePosition, Template, TemplateNode } from './tree.ts';
import { Dict, Int, isTrue, List, typeOf, type Value } from './value.ts';

class Execution {
  private readonly template: Template;
  private readonly progress: RenderBudget;
  private output: Bytes = '';
  private depth = 0;
  /** Pieces that are not UTF-8 may still join up, so the first one is blamed only if the whole is not. */
  private firstBinary: SourcePosition | undefined;

  constructor(template: Template, progress: RenderBudget) {
    this.template = template;
    this.progress = progress;
  }

  run(data: Value): string {
    this.enter(this.template.body, data);
    if (this.firstBinary) this.progress.place = this.firstBinary;
    return decode(this.output);
  }

  private enter(nodes: TemplateNode[], dot: Value): void {
    this.walk(nodes, { dot, variables: [{ name: '$', value: dot }], progress: this.progress });
  }

  private walk(nodes: TemplateNode[], scope: Scope): void {
    if (++this.depth > LIMITS.runDepth) fault(`templates and blocks are nested more than ${LIMITS.runDepth} deep`);
    for (const node of nodes) {
      this.progress.step(node);
      if (node.kind === 'text') this.write(node.text);
      else if (node.kind === 'action') {
        const value = evaluate(node.pipeline, scope);
        if (node.pipeline.variables.length === 0) this.print(value);
      } else if (node.kind === 'template') {
        const body = this.template.definitions.get(node.name) ?? fault(`template ${node.name} is not defined`);
        this.enter(body, node.pipeline ? evaluate(node.pipeline, scope) : null);
      } else this.control(node, scope);
    }
    this.depth--;
  }

  private control(node: Control, scope: Scope): void {
    const outerVariables = scope.variables.length;
    const value = evaluate(node.pipeline, scope);
    if (node.kind === 'range') this.range(node, entriesOf(value), scope);
    else if (!isTrue(value)) this.walk(node.otherwise, scope);
    else this.walk(node.body, node.kind === 'with' ? { ...scope, dot: value } : scope);
    scope.variables.length = outerVariables;
  }

  private range(node: Control, entries: [Value, Value][], scope: Scope): void {
    if (entries.length === 0) this.walk(node.otherwise, scope);
    const { variables } = scope;
    const loopVariables = variables.length;
    const [item, key] = variables.slice(loopVariables - node.pipeline.variables.length).reverse();
    for (const [index, dot] of entries) {
      this.progress.step(node);
      if (item) item.value = dot;
      if (key) key.value = index;
      this.walk(node.body, { ...scope, dot });
      variables.length = loopVariables;
    }
  }

  private print(value: Value): void {
    const text = value === null ? '<no value>' : show(value);
    if (!this.firstBinary && !isText(text)) this.firstBinary = this.progress.place;
    this.write(text);
  }

  private write(text: Bytes): void {
    checkTextLength(this.output.length + text.length);
    this.output += text;
  }
}

function entriesOf(value: Value): [Value, Value][] {
  if (value instanceof List) return value.items.map((item, index) => [new Int(index), item]);
  if (value instanceof Dict) return value.sorted();
  return value === null ? [] : fault(`range needs a list or a map, not ${typeOf(value)}`);
}

export function execute(template: Template, data: Value, progress: RenderBudget): string {
  return new Execution(template, progress).run(data);
}
