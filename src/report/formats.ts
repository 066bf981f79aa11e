export const FORMATS = ['tree', 'json', 'yaml', 'markdown', 'junit'] as const;

export type Format = (typeof FORMATS)[number];
