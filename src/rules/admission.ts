import { kindOf } from '../graph/kind.ts';
import type { Ref } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import { brief, listing } from '../model/wording.ts';
import type { Finding } from './finding.ts';
import { editFix, kubectl, kubectlOn } from './fixes.ts';
import { nameHint } from './look-ups.ts';
import type { Context } from './rule.ts';

// Reads the API server's answer when admission refuses an object: who refused, which clause matters, and what to change.

export type AdmissionRefusal = Pick<Finding, 'diagnosis' | 'message' | 'fix' | 'blames'>;

/** `requester` is the object whose controller made the request. */
type Reader = (text: string, requester: Resource<unknown>, context: Context) => AdmissionRefusal | undefined;

const LONGEST_TEXT = 8000;

const after = (text: string, match: RegExpExecArray): string => text.slice(match.index + match[0].length).trim();

/** No change to the object can help, so the policy is the cause, and the same one for all that it refuses. */
function brokenPolicy(ref: Ref, why: string, instruction: string, context: Context): AdmissionRefusal {
  return {
    diagnosis: 'PolicyBroken',
    message: `${ref.kind} ${ref.name} is broken, so it refuses every request: ${why}`,
    blames: { ref, reason: 'CreateRefused', message: `Refuses every request that it matches: ${why}` },
    fix: { text: instruction, command: kubectlOn(context, 'edit', ref) },
  };
}

/**
 * A mutating policy refuses only when it fails, and does not name its kind.
 * https://github.com/kubernetes/apiserver/blob/e5e88b8084/pkg/admission/plugin/policy/validating/dispatcher.go
 * https://github.com/kubernetes/apiserver/blob/24a394e516/pkg/admission/plugin/policy/generic/policy_dispatcher.go
 */
const readAdmissionPolicy: Reader = (text, requester, context) => {
  const match =
    /\b(ValidatingAdmissionPolicy|policy) ['"]([^'"]+)['"](?: with binding '([^']+)')? denied request:/.exec(text);
  if (!match) return undefined;
  const [, word, policy = '', binding] = match;
  const policyKind = word === 'policy' ? 'MutatingAdmissionPolicy' : 'ValidatingAdmissionPolicy';
  const why = after(text, match);
  const named = (kind: string, name: string): Ref => ({ apiVersion: 'admissionregistration.k8s.io/v1', kind, name });
  if (binding && why.startsWith('failed to configure binding')) {
    const instruction = 'Create the parameter object that the binding names, or correct its paramRef';
    return brokenPolicy(named(`${policyKind}Binding`, binding), why, instruction, context);
  }
  if (/^failed to configure policy|^compilation (error|failed)/.test(why)) {
    const instruction = "Correct the policy's expressions or paramKind";
    return brokenPolicy(named(policyKind, policy), why, instruction, context);
  }
  // An expression that reads an absent field fails for this object, but may pass for one that has the field.
  const instruction = why.includes('resulted in error')
    ? `Guard the field with has() in policy ${policy}, or set the field`
    : `Meet the rule of policy ${policy}`;
  return {
    diagnosis: 'PolicyRefuses',
    message: `${policyKind} ${policy}${binding ? ` (binding ${binding})` : ''} refuses: ${why}`,
    fix: editFix(instruction, requester, context),
  };
};

/** https://github.com/kubernetes/pod-security-admission/blob/8f84a87c7f/admission/admission.go */
const readPodSecurity: Reader = (text, requester, context) => {
  const match = /violates PodSecurity "([a-z]+):[^"]*":/.exec(text);
  if (!match) return undefined;
  const violations = after(text, match);
  // Each check says in brackets what to set, where one setting passes it.
  const settings = [...violations.matchAll(/must (not )?(?:set|include) ([^;)]{1,200})/g)].map(
    ([, not, setting = '']) => `${not ? 'remove' : 'set'} ${setting}`,
  );
  const checks = violations.replace(/ \([^()]*\)/g, '');
  const instruction = settings.length > 0 ? `Change the pod template (${settings.join('; ')})` : `Remove ${checks}`;
  return {
    diagnosis: 'PodSecurityRefuses',
    message: `The namespace enforces Pod Security level ${match[1]}, which forbids: ${checks}`,
    fix: editFix(instruction, requester, context),
  };
};

/**
 * OpenShift lists every constraint. Those that the ServiceAccount may not use say nothing about the pod.
 * https://github.com/openshift/apiserver-library-go/blob/a8019f39f6/pkg/securitycontextconstraints/sccadmission/admission.go
 */
const readSecurityContextConstraints: Reader = (text, requester, context) => {
  const match = /unable to validate against any security context constraint: \[?/.exec(text);
  if (!match) return undefined;
  // A pod that requires one constraint is tried against no other, and one error is written with no brackets.
  const required = match[0].endsWith('[') ? undefined : /^provider "([^"]+)": Forbidden/.exec(after(text, match))?.[1];
  if (required) {
    return {
      diagnosis: 'SccRefuses',
      message: `The pod requires SCC ${required}, which its ServiceAccount may not use`,
      fix: `Let the pod's ServiceAccount use SCC ${required}, or change the annotation openshift.io/required-scc`,
    };
  }
  const [list = '', older] = after(text, match).split(', no access to scc/restricted:');
  const hint = older === undefined ? '' : ' (the older SCC restricted would, but the ServiceAccount may not use it)';
  const clauses = list
    .replace(/]$/, '')
    .split(/, (?=provider |spec\.|pod\.)/)
    .filter((clause) => !clause.includes('not usable by user or serviceaccount'))
    .map((clause) => clause.replace(/^provider \S+ \.?/, ''));
  const fields = [...new Set(clauses.map((clause) => clause.split(':', 1).join('')))];
  if (fields.length === 0) {
    return {
      diagnosis: 'SccRefuses',
      message: 'The ServiceAccount may use no security context constraint (SCC)',
      fix: "Let the pod's ServiceAccount use an SCC, such as restricted-v2",
    };
  }
  return {
    diagnosis: 'SccRefuses',
    message: `No security context constraint (SCC) allows: ${[...new Set(clauses)].join('; ')}${hint}`,
    fix: editFix(`Remove or correct ${listing(fields)}`, requester, context),
  };
};

/** Since put in lower case: https://github.com/kubernetes/kubernetes/blob/0061479890/plugin/pkg/admission/limitranger/admission.go */
const readLimitRange: Reader = (text, requester, context) => {
  const bounds =
    /(?:maximum|minimum) \S+ usage per \w+ is \S+ (?:but \w+ is [\w.]*\w|No \w+ is specified)|\S{1,100} max limit to request ratio per \w+ is [^,]{1,40}, but [^,\]]{1,80}/g;
  const clauses = [...new Set(text.match(bounds))];
  if (clauses.length === 0) return undefined;
  return {
    diagnosis: 'LimitRangeRefuses',
    message: `A LimitRange of the namespace refuses: ${clauses.join('; ')}`,
    fix: [
      { text: 'See the bounds', command: kubectl(context, ['describe', 'limitrange'], requester.namespace) },
      editFix('Bring the requests and limits within them', requester, context),
    ],
  };
};

/**
 * A rule's context is loaded on first use, so the error can come from any step. An image or a variable is the object's own.
 * https://github.com/kyverno/kyverno/blob/111e07bbec/pkg/engine/context/loaders/apicall.go
 */
function lacksContext(why: string): boolean {
  if (!/^(failed to|variable substitution failed)/.test(why)) return false;
  if (/failed to (fetch image descriptor|substitute variables in context)/.test(why)) return false;
  return /failed to (load context|fetch data|add resource with urlPath|retrieve config map)/.test(why);
}

/**
 * Kyverno's policies in CEL have no rules.
 * https://github.com/kyverno/kyverno/blob/111e07bbec/pkg/webhooks/resource/vpol/handler.go
 */
function readKyvernoCel(answer: string, requester: Resource<unknown>, context: Context): AdmissionRefusal | undefined {
  const match = /^Policy ([\w.-]+) (failed|error):/.exec(answer);
  if (!match) return undefined;
  const [, policy, outcome] = match;
  const isError = outcome === 'error';
  const instruction = isError ? `Correct policy ${policy}, or set what it reads` : `Meet the rule of policy ${policy}`;
  return {
    diagnosis: 'PolicyRefuses',
    message: `Kyverno policy ${policy} ${isError ? 'cannot check it' : 'refuses'}: ${after(answer, match)}`,
    fix: editFix(instruction, requester, context),
  };
}

/**
 * Kyverno answers with YAML: policy, then rule, then message.
 * https://github.com/kyverno/kyverno/blob/111e07bbec/pkg/webhooks/utils/block.go
 */
function readKyverno(answer: string, requester: Resource<unknown>, context: Context): AdmissionRefusal | undefined {
  const match =
    /(?:blocked due to the following policies|for resource (?:violation|error)s?):? ([\w.-]+): ([^:]{1,63}):/.exec(
      answer,
    );
  if (!match) return undefined;
  const [, policy = '', rule] = match;
  const why = after(answer, match)
    .replace(/^['"]|['"]$/g, '')
    .replaceAll("''", "'")
    .replace(/^validation (error|failure): /, '');
  if (lacksContext(why)) {
    const isNamespaced = context.get(kindOf('kyverno.io/v1', 'Policy'), policy) !== undefined;
    const ref = isNamespaced ? { kind: 'Policy', namespace: requester.namespace } : { kind: 'ClusterPolicy' };
    const instruction = `Provide what rule ${rule} reads, or correct its context`;
    return brokenPolicy({ apiVersion: 'kyverno.io/v1', name: policy, ...ref }, why, instruction, context);
  }
  return {
    diagnosis: 'PolicyRefuses',
    message: `Kyverno policy ${policy} (rule ${rule}) refuses: ${why}`,
    fix: editFix(`Meet rule ${rule} of policy ${policy}`, requester, context),
  };
}

/**
 * Gatekeeper answers with `[constraint] message` for each violation.
 * https://github.com/open-policy-agent/gatekeeper/blob/dd8507eb97/pkg/webhook/policy.go
 */
function readGatekeeper(answer: string, requester: Resource<unknown>, context: Context): AdmissionRefusal | undefined {
  const match = /^\[(?:denied by )?([\w.-]+)]/.exec(answer);
  if (!match) return undefined;
  return {
    diagnosis: 'PolicyRefuses',
    message: `Gatekeeper constraint ${match[1]} refuses: ${after(answer, match)}`,
    fix: editFix(`Meet constraint ${match[1]}`, requester, context),
  };
}

/** https://github.com/kubernetes/apiserver/blob/24a394e516/pkg/admission/plugin/webhook/errors/statuserror.go */
const readWebhook: Reader = (text, requester, context) => {
  const match = /admission webhook "([^"]+)" denied the request:?/.exec(text);
  if (!match) return undefined;
  const [, webhook = ''] = match;
  const answer = after(text, match);
  const readEngine = webhook.includes('gatekeeper') ? readGatekeeper : readKyverno;
  return (
    readEngine(answer, requester, context) ??
    (webhook.includes('kyverno') ? readKyvernoCel(answer, requester, context) : undefined) ?? {
      diagnosis: 'PolicyRefuses',
      message: `Webhook ${webhook} refuses: ${answer}`,
      fix: editFix(`Meet the rule of webhook ${webhook}`, requester, context),
    }
  );
};

const CLASSES = [
  [kindOf('scheduling.k8s.io/v1', 'PriorityClass'), 'priorityClassName', /no PriorityClass with name (\S+) was found/],
  [kindOf('node.k8s.io/v1', 'RuntimeClass'), 'runtimeClassName', /RuntimeClass "([^"]+)" not found/],
] as const;

const readMissingClass: Reader = (text, requester, context) => {
  for (const [kind, field, pattern] of CLASSES) {
    const name = pattern.exec(text)?.[1];
    if (name === undefined) continue;
    return {
      diagnosis: 'PodClassMissing',
      message: `Its pods cannot be created: ${kind.kind} ${name} does not exist${nameHint(kind, name, context.ifAllowed())}`,
      fix: editFix(`Create ${kind.kind} ${name}, or correct ${field}`, requester, context),
    };
  }
  return undefined;
};

const READERS = [
  readAdmissionPolicy,
  readWebhook,
  readPodSecurity,
  readSecurityContextConstraints,
  readLimitRange,
  readMissingClass,
];

export const readAdmissionRefusal: Reader = (text, requester, context) => {
  const line = brief(text, LONGEST_TEXT);
  return READERS.map((read) => read(line, requester, context)).find((refusal) => refusal !== undefined);
};
