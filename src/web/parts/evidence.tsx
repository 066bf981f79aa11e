import type { VNode } from 'preact';

export function Evidence({ lines }: { lines: string[] }): VNode {
  return (
    <ul class="evidence">
      {lines.map((line) => (
        <li>{line}</li>
      ))}
    </ul>
  );
}
