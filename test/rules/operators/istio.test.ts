import { BLOCKED, ERROR, EXISTS, reads } from './readings.ts';

const VIRTUAL_SERVICE = 'VirtualService.networking.istio.io';
const analysed = (level) => ({
  validationMessages: [{ level, type: { code: 'IST0101', name: 'ReferencedResourceNotFound' } }],
});
reads(VIRTUAL_SERVICE, [
  [BLOCKED, 'ReferencedResourceNotFound (IST0101)', analysed('ERROR')],
  [EXISTS, 'configuration', { ...analysed('WARNING'), observedGeneration: '1' }, { metadata: { generation: 4 } }],
]);
reads('IstioOperator.install.istio.io', [
  [ERROR, 'no istiod', { status: 'ERROR', componentStatus: { Base: {}, Pilot: { error: 'no istiod' } } }],
  [BLOCKED, 'ACTION_REQUIRED', { status: 'ACTION_REQUIRED' }],
]);
