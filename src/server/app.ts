import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type Context, Hono } from 'hono';
import { getPath } from 'hono/utils/url';
import openapi from '../../schema/openapi.json' with { type: 'json' };
import reportSchema from '../../schema/report.schema.json' with { type: 'json' };
import { InputError, messageOf } from '../model/errors.ts';
import { bears, namesLoopback, securityHeaders } from './access.ts';
import type { Alerting } from './alerts/alerting.ts';
import { buildDetail } from './detail.ts';
import { scrape } from './metrics.ts';
import { parseReportQuery, requireKnown, storesNamed } from './query.ts';
import { kindsNamed, servedReport, warningsOf } from './served-report.ts';
import type { Streams } from './streams.ts';
import type { VerdictStore } from './verdict-store.ts';

/** The page's files, by the path at which each is served. */
export type PageFiles = Record<string, { type: string; text: string }>;

export interface AppOptions {
  stores: readonly VerdictStore[];
  streams: Streams;
  alerting: Alerting;
  page: PageFiles;
  /** Such as `/verdict`, or empty. A proxy may strip it or not, so every path works both with it and without. */
  prefix: string;
  token: string | undefined;
  strict: boolean;
  onWarning(warning: string): void;
}

type Bound = { Bindings: HttpBindings };

const parametersOf = ({ req }: Context): URLSearchParams => new URL(req.url).searchParams;

function answerObject(c: Context, stores: readonly VerdictStore[]): Response {
  const parameters = parametersOf(c);
  requireKnown(parameters, ['namespace', 'context']);
  const context = parameters.get('context');
  const [store, other] = storesNamed(stores, context ? [context] : []);
  if (!store || other) throw new InputError('Several contexts are watched, so give "context"');
  const { kind = '', name = '' } = c.req.param();
  const namespace = parameters.get('namespace') || undefined;
  const detail = buildDetail(store, { kind, namespace, name });
  if (detail) return c.json(detail);
  // Refuses a word that is no kind at all.
  kindsNamed(kind, [store]);
  if (!store.isCurrent) return c.json({ error: warningsOf(store.source).join('; ') }, 503);
  const where = namespace ?? store.source.namespace;
  return c.json(
    { error: `No ${kind}/${name} is watched${where ? ` in namespace ${where}` : '; give "namespace" if it has one'}` },
    404,
  );
}

export function createApp(options: AppOptions): Hono<Bound> {
  const { stores, streams, alerting, page, prefix, token, strict, onWarning } = options;
  const withoutPrefix = (path: string): string =>
    `${path}/`.startsWith(`${prefix}/`) ? path.slice(prefix.length) || '/' : path;
  const app = new Hono<Bound>({ getPath: (request): string => withoutPrefix(getPath(request)) });
  const headers = securityHeaders(page['/']?.text ?? '');
  app.use(async (c, next) => {
    for (const [name, value] of Object.entries(headers)) c.env.outgoing.setHeader(name, value);
    // With a token the name does not matter: another site cannot know the token.
    if (token === undefined && !namesLoopback(c.env.incoming.headers.host))
      return c.json({ error: 'Without a token, this server answers only as localhost' }, 403);
    if (!['GET', 'HEAD'].includes(c.req.method))
      return c.json({ error: 'This server only reads' }, 405, { allow: 'GET, HEAD' });
    return next();
  });

  // These say nothing about the cluster, so the kubelet and the sign-in page need no token.
  app.get('/healthz', (c) => c.text('ok\n'));
  app.get('/readyz', (c) =>
    stores.every(({ view }) => view) ? c.text('ok\n') : c.text('the first list is not complete\n', 503),
  );
  for (const [path, { type, text }] of Object.entries(page))
    app.get(path, (c) => c.body(text, 200, { 'content-type': type }));

  app.use(async (c, next) => {
    if (token === undefined || bears(c.req.header('authorization'), token)) return next();
    return c.json({ error: 'Give the token, as "Authorization: Bearer TOKEN"' }, 401, { 'www-authenticate': 'Bearer' });
  });
  app.get('/api/v1/openapi.json', (c) => c.json(openapi));
  app.get('/api/v1/report.schema.json', (c) => c.json(reportSchema));
  app.get('/api/v1/report', (c) => c.json(servedReport(stores, parseReportQuery(parametersOf(c)), strict)));
  app.get('/api/v1/objects/:kind/:name', (c) => answerObject(c, stores));
  app.get('/api/v1/changes', (c) => {
    requireKnown(parametersOf(c), []);
    const streaming = { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' };
    if (c.req.method === 'HEAD') return c.body(null, 200, streaming);
    void streams.serve(c.env.outgoing.writeHead(200, streaming), c.req.header('last-event-id'));
    return RESPONSE_ALREADY_SENT;
  });
  app.get('/metrics', async (c) => {
    const { text, type } = await scrape(stores, streams, alerting);
    return c.body(text, 200, { 'content-type': type });
  });

  app.notFound((c) => c.json({ error: 'There is no such path; /api/v1/openapi.json lists them' }, 404));
  app.onError((error, c) => {
    if (error instanceof InputError) return c.json({ error: error.message }, 400);
    onWarning(`A request for ${c.req.path} failed unexpectedly; please report this: ${messageOf(error)}`);
    return c.json({ error: 'Verdict failed unexpectedly' }, 500);
  });
  return app;
}
