// A stand-in for Argo CD's page: it gives extensions the globals, the props and the places that the real one does.
// https://github.com/argoproj/argo-cd/blob/37ee0097cf/ui/src/app/shared/services/extensions-service.ts
import * as React from 'react';
import { mount } from 'stand-in-mount';

const h = React.createElement;
const tabs = [];
const items = [];
window.React = React;
window.extensionsAPI = {
  registerResourceExtension: (component, group, kind, title) => tabs.push({ component, group, kind, title }),
  registerStatusPanelExtension: (component, title, id, flyout) => items.push({ component, title, id, flyout }),
};

const fits = (glob, text) => glob === '**' || glob === text || (glob === '*' && text !== '');
const parameters = new URLSearchParams(location.search);
const get = async (route) => (await fetch(`api/v1/applications/${parameters.get('app')}${route}`)).json();

function Page({ application, tree }) {
  const [panel, setPanel] = React.useState(null);
  const open = async ({ group = '', version, kind, namespace, name }) => {
    const query = new URLSearchParams({ group, version, kind, namespace, resourceName: name });
    const { manifest = 'null' } = await get(`/resource?${query}`);
    setPanel({
      tab: tabs.find((tab) => fits(tab.group, group) && fits(tab.kind, kind)),
      resource: JSON.parse(manifest),
    });
  };
  const openApplication = () =>
    setPanel({ tab: tabs.find((tab) => fits(tab.group, 'argoproj.io')), resource: application });
  const ownItem = (label, value) =>
    h('div', { className: 'application-status-panel__item' }, h('label', null, label), h('big', null, value));
  return h(
    'div',
    { className: `theme-${parameters.get('theme') ?? 'light'}` },
    h(
      'div',
      { className: 'application-status-panel' },
      ownItem('APP HEALTH', application.status.health.status),
      ownItem('SYNC STATUS', application.status.sync.status),
      items.map(({ component, id, flyout }) =>
        h(component, { key: id, application, openFlyout: () => setPanel({ flyout }) }),
      ),
    ),
    h(
      'nav',
      null,
      h('button', { onClick: openApplication }, 'Details'),
      tree.nodes.map((node) =>
        h('button', { key: node.name + node.kind, onClick: () => open(node) }, `${node.kind} ${node.name}`),
      ),
      h('button', { onClick: () => setPanel(null) }, 'Close'),
    ),
    panel &&
      h(
        'aside',
        null,
        panel.tab && h('div', { role: 'tab' }, panel.tab.title),
        h(panel.tab?.component ?? panel.flyout, { application, tree, resource: panel.resource }),
      ),
  );
}

function Root(props) {
  const [isShown, setShown] = React.useState(true);
  window.leaveApplication = () => setShown(false);
  return isShown ? h(Page, props) : 'Applications';
}

addEventListener('load', async () => {
  const application = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', ...(await get('')) };
  mount(h(Root, { application, tree: await get('/resource-tree') }), document.getElementById('app'));
});
