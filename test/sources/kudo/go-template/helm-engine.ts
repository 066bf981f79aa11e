import { tool } from '../../../support/cluster.ts';
import { run, scratch } from '../../../support/process.ts';

/** Renders each template with Go, in one run of Helm. Gives `{ texts }`, or `{ error }` if any of them fails. */
export async function renderWithHelm(templates, data) {
  // `include` keeps `<no value>`, which Helm removes from its own output, and base64 keeps every byte.
  const line = (_, index) =>
    `- "{{ include "cases/templates/_${index}.tpl" (.Files.Get "data.json" | fromJson) | b64enc }}"`;
  const chart = scratch({
    'Chart.yaml': 'apiVersion: v2\nname: cases\nversion: 1.0.0\n',
    'data.json': JSON.stringify(data),
    'templates/all.yaml': `texts:\n${templates.map(line).join('\n')}\n`,
    ...Object.fromEntries(templates.map((template, index) => [`templates/_${index}.tpl`, forHelm(template)])),
  });
  const { code, stdout, stderr } = await run(tool('helm3'), ['template', chart]);
  if (code !== 0) return { error: stderr };
  return { texts: [...stdout.matchAll(/^- "(.*)"$/gm)].map(([, text]) => Buffer.from(text, 'base64').toString()) };
}

/** Helm's toYaml drops the final newline. */
const forHelm = (template) => template.replaceAll('| toYaml', '| toYaml | printf "%s\\n"');
