import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { openSource, resolverFor } from '../../src/sources/open-source.ts';
import { renderedObjects } from '../../src/sources/rendered-objects.ts';
import { dumpYaml } from '../../src/syntax/yaml.ts';
import { hasTools, tool } from '../support/cluster.ts';
import { scratch, succeed } from '../support/process.ts';

export const yaml = (...objects) => objects.map((object) => `---\n${dumpYaml(object)}`).join('');
export const labels = (objects) =>
  objects.map(({ kind, metadata }) => `${kind}/${metadata.name ?? metadata.generateName}`);

export const object = (apiVersion, kind, name, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});
export const configMap = (name, data = {}, metadata = {}) => object('v1', 'ConfigMap', name, { data }, metadata);
export const annotated = (item, annotations) => ({ ...item, metadata: { ...item.metadata, annotations } });
export const inWave = (item, wave) => annotated(item, { 'argocd.argoproj.io/sync-wave': String(wave) });

export const application = (name, spec) =>
  object('argoproj.io/v1alpha1', 'Application', name, {
    spec: { project: 'default', destination: { server: 'https://kubernetes.default.svc', namespace: 'shop' }, ...spec },
  });

/** The files of a chart, below `folder`. */
export function chart(folder, name, files, metadata = {}) {
  const all = { 'Chart.yaml': dumpYaml({ apiVersion: 'v2', name, version: '1.0.0', ...metadata }), ...files };
  return Object.fromEntries(Object.entries(all).map(([path, text]) => [join(folder, path), text]));
}

/** A template that shows each expression under its key. */
export const showing = (name, expressions) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n${Object.entries(expressions)
    .map(([key, expression]) => `  ${key}: {{ ${expression} | toString | quote }}\n`)
    .join('')}`;

/** An environment whose `helm` has that major version, with caches of its own. */
export function withHelm(version = 4) {
  const home = scratch();
  if (hasTools) {
    symlinkSync(tool(`helm${version}`), join(home, 'helm'));
    symlinkSync(tool('kubectl'), join(home, 'kubectl'));
  }
  return { HOME: home, PATH: `${home}${delimiter}${process.env.PATH}` };
}

/** What `verdict render` prints, as objects, with its warnings. */
export async function render(path, { name, namespace = 'default', ...given } = {}) {
  const warnings = [];
  const warn = (message) => warnings.push(message);
  const options = { env: withHelm(), warn, ...given };
  const source = await openSource(path, options);
  const aim = { name: name ?? source.name, namespace };
  return { source, warnings, objects: await renderedObjects(source, aim, { resolver: resolverFor(options), warn }) };
}

export const fileOf = (...objects) => join(scratch({ 'app.yaml': yaml(...objects) }), 'app.yaml');

export function gitRepository(files) {
  const folder = scratch();
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'protocol.file.allow=always'];
  const git = (...args) =>
    execFileSync('git', [...identity, ...args], { cwd: folder, stdio: 'pipe' })
      .toString()
      .trim();
  /** A null removes the file, and `{ link }` makes a symbolic link. */
  const commit = (changes) => {
    for (const [path, content] of Object.entries(changes)) {
      const file = join(folder, path);
      mkdirSync(dirname(file), { recursive: true });
      if (content === null) rmSync(file);
      else if (typeof content === 'object') symlinkSync(content.link, file);
      else writeFileSync(file, content);
    }
    git('add', '--all');
    git('commit', '--allow-empty', '--message', 'change');
    return git('rev-parse', 'HEAD');
  };
  git('init', '--initial-branch=main');
  return { folder, url: `file://${folder}`, git, commit, first: commit(files) };
}

const servers = [];
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections?.();
});

export async function listen(server) {
  servers.push(server);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return `127.0.0.1:${server.address().port}`;
}

/** The address of a server that turns everyone away. */
export const refusingHost = () => listen(createServer((_, response) => response.writeHead(403).end()));

/** Packs charts, each given by its files, into a new folder. */
export async function packed(...charts) {
  const folder = scratch();
  await succeed(tool('helm3'), ['package', '--destination', folder, ...charts.map((files) => scratch(files))]);
  return folder;
}

export async function chartRepository(charts, { login } = {}) {
  const folder = await packed(...charts);
  await succeed(tool('helm3'), ['repo', 'index', folder]);
  const server = createServer(({ url, headers }, response) => {
    if (login && headers.authorization !== `Basic ${btoa(login)}`) return response.writeHead(401).end();
    try {
      response.end(readFileSync(join(folder, url)));
    } catch {
      response.writeHead(404).end();
    }
  });
  return `http://${await listen(server)}`;
}

/** An OCI registry that has the charts as `team/NAME`. `serve` makes its server, with or without TLS. */
export async function chartRegistry(charts, serve) {
  const blobs = new Map();
  const stored = (mediaType, bytes, ...names) => {
    const digest = `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
    for (const name of [digest, ...names]) blobs.set(name, { mediaType, bytes, digest });
    return { mediaType, digest, size: Buffer.byteLength(bytes) };
  };
  const folder = await packed(...charts);
  const tags = [];
  for (const file of readdirSync(folder)) {
    const [, name, version] = /(.*)-(.*)\.tgz/.exec(file);
    const metadata = JSON.stringify({ name, version, apiVersion: 'v2' });
    const config = stored('application/vnd.cncf.helm.config.v1+json', metadata);
    const layers = [stored('application/vnd.cncf.helm.chart.content.v1.tar+gzip', readFileSync(join(folder, file)))];
    const manifest = JSON.stringify({ schemaVersion: 2, config, layers });
    stored('application/vnd.oci.image.manifest.v1+json', manifest, `/v2/team/${name}/manifests/${version}`);
    tags.push(version);
    stored('application/json', JSON.stringify({ tags }), `/v2/team/${name}/tags/list`);
  }
  return listen(
    serve(({ url }, response) => {
      const blob = blobs.get(url) ?? blobs.get(url.split('/').at(-1));
      if (!blob) return response.writeHead(404).end();
      const length = Buffer.byteLength(blob.bytes);
      const headers = {
        'content-type': blob.mediaType,
        'content-length': length,
        'docker-content-digest': blob.digest,
      };
      response.writeHead(200, headers).end(blob.bytes);
    }),
  );
}
