import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { SECOND } from '../../model/time.ts';
import { terminalText } from '../../report/safe-text.ts';

/** A fix is an instruction, and where there is one, a colon and a command. */
const WITH_COMMAND = /^(?:(.*?): )?((?:kubectl|helm|verdict|argocd|flux) .*)$/s;

export function Fix({ fix }: { fix: string }): VNode {
  const [label, setLabel] = useState('Copy');
  const copied = useRef<HTMLElement>(null);
  // What is copied is pasted into a terminal, so it must hold no line break or control character.
  const text = terminalText(fix);
  const [, instruction, command] = WITH_COMMAND.exec(text) ?? [];
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(command ?? text);
      setLabel('Copied');
    } catch {
      // There is no clipboard over plain HTTP, except on loopback.
      if (copied.current) getSelection()?.selectAllChildren(copied.current);
      setLabel('Selected');
    }
    setTimeout(() => setLabel('Copy'), 2 * SECOND);
  };
  return (
    <div class="fix">
      {instruction && <p>{instruction}:</p>}
      <div class="copyable">
        {command ? (
          <code ref={copied}>
            {command.split(/(?<= )/).map((word) => (
              <span>{word}</span>
            ))}
          </code>
        ) : (
          <span ref={copied}>{text}</span>
        )}
        <button type="button" aria-live="polite" onClick={copy}>
          {label}
        </button>
      </div>
    </div>
  );
}
