// The five routes of Argo CD that Verdict reads. The command and the browser bring their own HTTP.
// https://github.com/argoproj/argo-cd/blob/37ee0097cf/server/application/application.go
import { ClusterError } from '../model/errors.ts';
import { timeOf } from '../model/time.ts';
import { at, type Fields, fieldsAt, flagAt, isFields, listAt, numberAt, textAt } from '../model/untrusted.ts';
import { brief } from '../model/wording.ts';
import type { LogLine, LogQuery } from '../observe/log-evidence.ts';
import type { TreeNode } from './resource-tree.ts';

export interface ArgoRequest {
  /** From `/api/v1`, and already encoded. */
  path: string;
  query: Record<string, string | number | boolean | undefined>;
  /** The answer is one JSON value on each line. It is given as text, and a failure is not tried again. */
  isStream?: boolean;
  signal?: AbortSignal;
}

export interface ArgoConnection {
  /** The address of Argo CD, with its root path. */
  readonly server: string;
  /** What to tell a user whose login was refused. */
  loginAdvice(): string;
  /** The server's time in milliseconds. */
  now(): number;
  /** Fails with an ArgoRefusal when the server says no, and with another ClusterError when it says nothing. */
  get(request: ArgoRequest): Promise<unknown>;
}

/** Without a namespace, the Application is in Argo CD's own. */
export interface ApplicationName {
  name: string;
  namespace?: string;
}

/** Argo CD, or a proxy in front of it, answered with an error. */
export class ArgoRefusal extends ClusterError {
  override readonly name: string = 'ArgoRefusal';
  readonly code: number;

  constructor(code: number, message: string) {
    super(brief(message));
    this.code = code;
  }
}

/** The token is missing, wrong or out of date. */
export class LoginRefused extends ClusterError {
  override readonly name: string = 'LoginRefused';
}

export function isRefusal(error: unknown, ...codes: number[]): error is ArgoRefusal {
  return error instanceof ArgoRefusal && codes.includes(error.code);
}

/** The tree is a cache, so an object in it may have been deleted since. Argo CD answers 400 once the tree knows. */
export function hasLeftTree(error: unknown): boolean {
  return isRefusal(error, 400, 404) && /" not found|not found as part of/.test(error.message);
}

/** Undefined for what is not JSON. The parser's own message would quote the text. */
export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Of Kubernetes' refusals of a log, only the text is left. Argo CD fails to read a time from the last of these. */
const NO_SUCH_RUN = /" not found|waiting to start|is not available|is terminated|parsing time "unable"/;

function linesOf(stream: string): LogLine[] {
  return stream.split('\n').flatMap((line) => {
    const { result, error } = fieldsAt(parsed(line));
    if (error) throw new ArgoRefusal(numberAt(error, 'http_code') ?? 500, textAt(error, 'message') ?? 'no message');
    if (result === undefined || flagAt(result, 'last')) return [];
    const text = textAt(result, 'content') ?? '';
    // Where Kubernetes refuses a log, Argo CD sends the refusal as a line of that log, from no pod.
    if (!textAt(result, 'podName')) throw new ArgoRefusal(502, text);
    return { text, time: timeOf(at(result, 'timeStampStr')) };
  });
}

/** The API, as far as it is about one Application. */
export class ApplicationApi {
  readonly #connection: ArgoConnection;
  readonly #application: ApplicationName;

  constructor(connection: ArgoConnection, application: ApplicationName) {
    this.#connection = connection;
    this.#application = application;
  }

  async application(signal?: AbortSignal): Promise<Fields> {
    const body = await this.#get('', { query: {}, signal }).catch((error: unknown) => {
      throw this.#explained(error);
    });
    if (!isFields(body) || textAt(body, 'metadata', 'name') !== this.#application.name)
      throw this.#notArgo(200, 'its answer is no Application');
    // The API leaves these two out.
    return { ...body, apiVersion: 'argoproj.io/v1alpha1', kind: 'Application' };
  }

  tree(signal?: AbortSignal): Promise<unknown> {
    return this.#get('/resource-tree', { query: {}, signal });
  }

  /** Argo CD reads it from the destination cluster, and not from its cache. */
  async liveObject({ ref, group, version }: TreeNode, signal?: AbortSignal): Promise<Fields> {
    const query = { group, version, kind: ref.kind, namespace: ref.namespace, resourceName: ref.name };
    const object = parsed(textAt(await this.#get('/resource', { query, signal }), 'manifest') ?? '');
    if (!isFields(object) || object.kind !== ref.kind || textAt(object, 'metadata', 'name') !== ref.name)
      throw new ClusterError('its answer does not hold the object');
    return object;
  }

  /** Those of the Application itself, if no node is given. */
  async events(node: TreeNode | undefined, signal?: AbortSignal): Promise<Fields[]> {
    const query = { resourceNamespace: node?.ref.namespace, resourceName: node?.ref.name, resourceUID: node?.uid };
    return listAt(await this.#get('/events', { query, signal }), 'items').filter(isFields);
  }

  async log({ namespace, pod, ...selection }: LogQuery, signal?: AbortSignal): Promise<LogLine[]> {
    const query = { namespace, podName: pod, ...selection };
    try {
      return linesOf(String(await this.#get('/logs', { query, isStream: true, signal })));
    } catch (error) {
      if (error instanceof ArgoRefusal && NO_SUCH_RUN.test(error.message)) return [];
      throw error;
    }
  }

  async #get(route: string, { query, ...request }: Omit<ArgoRequest, 'path'>): Promise<unknown> {
    const { name, namespace } = this.#application;
    const path = `/api/v1/applications/${encodeURIComponent(name)}${route}`;
    try {
      return await this.#connection.get({ ...request, path, query: { ...query, appNamespace: namespace } });
    } catch (error) {
      // The destination cluster's own 401 comes with the same status, but with the step that failed in front.
      if (!isRefusal(error, 401) || (route !== '' && error.message.startsWith('error '))) throw error;
      const { server } = this.#connection;
      throw new LoginRefused(`Argo CD at ${server} did not accept the login. ${this.#connection.loginAdvice()}`);
    }
  }

  #explained(error: unknown): unknown {
    if (!(error instanceof ArgoRefusal)) return error;
    const { name, namespace } = this.#application;
    const { server } = this.#connection;
    // Argo CD gives the same answer for both, so that nobody can find out which Applications exist.
    if (error.code === 403 && error.message.startsWith('permission denied')) {
      const where = namespace === undefined ? '' : ` in namespace ${namespace}`;
      return new ArgoRefusal(
        403,
        `Argo CD at ${server} has no Application ${name}${where}, or this login may not see it. Check the name with argocd app list; the login needs the permission "applications, get"`,
      );
    }
    if (error.code === 404) return this.#notArgo(404, 'it answered 404');
    if (error.code < 400) return this.#notArgo(error.code, 'it redirects, perhaps to a login page or to HTTPS');
    return new ArgoRefusal(error.code, `Argo CD at ${server} answered ${error.code}: ${error.message}`);
  }

  #notArgo(status: number, sign: string): ArgoRefusal {
    const advice = 'Check the address and the root path (--grpc-web-root-path of argocd login)';
    return new ArgoRefusal(status, `${this.#connection.server} does not answer as Argo CD's API: ${sign}. ${advice}`);
  }
}
