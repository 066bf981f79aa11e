/** A fault in a template. The message never quotes data; `renderTemplate` adds the file and the line. */
export class TemplateFault extends Error {
  readonly line: number | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.line = line;
  }
}

export function fault(message: string, line?: number): never {
  throw new TemplateFault(message, line);
}
