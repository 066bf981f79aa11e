import { loadRules } from '../../src/index.ts';
import { ago, judge } from '../support/judging.ts';

export const widget = (fields = {}, metadata = {}) => ({
  apiVersion: 'example.io/v1',
  kind: 'Widget',
  metadata: { name: 'w', namespace: 'shop', uid: 'w-1', creationTimestamp: ago(60), ...metadata },
  ...fields,
});

export const argocdCm = (data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'argocd-cm' }, data });

export const says = (status, message = status) => `return { status = "${status}", message = "${message}" }`;

export const luaRules = (script, { key = 'example.io_Widget', open = true } = {}) =>
  loadRules([
    argocdCm({
      [`resource.customizations.health.${key}`]: script,
      [`resource.customizations.useOpenLibs.${key}`]: String(open),
    }),
  ]);

export const celRules = (expressions) =>
  loadRules([{ healthCheckExprs: [{ apiVersion: 'example.io/v1', kind: 'Widget', ...expressions }] }]);

export const byLua = async (script, object = widget(), options = {}) =>
  judge(object, { rules: await luaRules(script, options) });

export const byCel = async (expressions, object) => judge(object, { rules: await celRules(expressions) });
