import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { FixStep } from '../../model/report.ts';
import { SECOND } from '../../model/time.ts';
import { terminalText } from '../../report/safe-text.ts';

function Step({ step: { text, command, destructive } }: { step: FixStep }): VNode {
  const [label, setLabel] = useState('Copy');
  const copied = useRef<HTMLElement>(null);
  // What is copied is pasted into a terminal, so it must hold no line break or control character.
  const line = terminalText(command ?? text);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(line);
      setLabel('Copied');
    } catch {
      // There is no clipboard over plain HTTP, except on loopback.
      if (copied.current) getSelection()?.selectAllChildren(copied.current);
      setLabel('Selected');
    }
    setTimeout(() => setLabel('Copy'), 2 * SECOND);
  };
  return (
    <li class={destructive ? 'step is-destructive' : 'step'}>
      {command && <p>{text}:</p>}
      <div class="copyable">
        {command ? (
          <code ref={copied}>
            {line.split(/(?<= )/).map((word) => (
              <span>{word}</span>
            ))}
          </code>
        ) : (
          <span ref={copied}>{line}</span>
        )}
        <button type="button" aria-live="polite" onClick={copy}>
          {label}
        </button>
      </div>
      {destructive && (
        <p class="warning">
          <b>Warning:</b> this deletes something that cannot be brought back.
        </p>
      )}
    </li>
  );
}

export function Steps({ steps }: { steps: readonly FixStep[] }): VNode {
  return (
    <ol class={steps.length > 1 ? 'steps is-numbered' : 'steps'}>
      {steps.map((step) => (
        <Step key={step.text} step={step} />
      ))}
    </ol>
  );
}
