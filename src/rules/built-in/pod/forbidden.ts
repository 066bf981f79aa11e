import { CLUSTER_ROLE_BINDING, ROLE_BINDING, SERVICE_ACCOUNT } from '../../../graph/kinds/configuration.ts';
import { latest } from '../../../model/time.ts';
import { nearMatch } from '../../../model/wording.ts';
import type { Explanation } from '../../explanation.ts';
import { kubectl, kubectlOn } from '../../fixes.ts';
import { editedAt } from '../../timestamps.ts';
import type { LoggedFault } from './container-log.ts';

/** The API server refused the pod's ServiceAccount. Often a binding names a misspelled account, or another namespace. */
export function explainForbidden({ pod, signature, context }: LoggedFault): Explanation {
  const { user = '', verb = '', resource = '', group, namespace } = signature;
  const [, , home = pod.namespace, account = ''] = user.split(':');
  const denial = `ServiceAccount ${account} may not ${verb} ${resource} ${namespace ? `in namespace ${namespace}` : 'across the cluster'}`;
  const bindings = [...(namespace ? context.all(ROLE_BINDING, namespace) : []), ...context.all(CLUSTER_ROLE_BINDING)];
  const subjects = bindings.flatMap((binding) =>
    (binding.body.subjects ?? [])
      .filter(({ kind }) => kind === 'ServiceAccount')
      .map(({ name = '', namespace: where = binding.namespace }) => ({ binding, name, where })),
  );
  const granting = subjects.filter(({ name, where }) => name === account && where === home);
  const fixedAt = {
    time: latest(granting.map(({ binding }) => editedAt(binding))),
    what: 'a binding of its ServiceAccount changed',
  };
  const slip = subjects.find(({ binding, name, where }) => {
    const isAlike =
      where === home ? nearMatch(account, [name]) !== undefined : name === account && account !== 'default';
    const isGranted = granting.some((one) => one.binding === binding);
    return (
      isAlike && !isGranted && !context.get(SERVICE_ACCOUNT, name, where) && context.isListed(SERVICE_ACCOUNT, where)
    );
  });
  const subject = `--serviceaccount=${home}:${account}`;
  if (slip) {
    const [named, meant] =
      slip.where === home ? [slip.name, account] : [`${slip.where}/${slip.name}`, `${home}/${account}`];
    const message = `Its subject, ServiceAccount ${named}, does not exist; did you mean ${meant}?`;
    return {
      diagnosis: 'RbacForbidden',
      why: denial,
      blames: { ref: slip.binding, reason: 'SubjectMissing', message },
      evidence: [denial],
      fix: {
        text: `Bind the role to ${account}, and correct the subject in its manifest`,
        command: kubectlOn(context, 'set subject', slip.binding, subject),
      },
    };
  }
  const role = namespace ? 'role' : 'clusterrole';
  const [plural, subresource] = resource.split('/');
  const name = `${account}-${verb}-${plural}`;
  const full = `${plural}${group ? `.${group}` : ''}${subresource ? `/${subresource}` : ''}`;
  const fix = [
    {
      text: 'If it should be allowed, create a role for that',
      command: kubectl(context, ['create', role, name, `--verb=${verb}`, `--resource=${full}`], namespace),
    },
    {
      text: 'Bind the role',
      command: kubectl(context, ['create', `${role}binding`, name, `--${role}=${name}`, subject], namespace),
    },
  ];
  return { diagnosis: 'RbacForbidden', why: denial, fix, fixedAt };
}
