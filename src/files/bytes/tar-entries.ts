export interface TarEntry {
  path: string;
  content: Buffer;
}

export interface TarOptions {
  /** An entry that is damaged fails the whole, and is not passed over. */
  strict?: boolean;
  /** Asked of each entry before it is read. What it throws fails the whole. */
  wants(path: string, type: string): boolean;
}

/** Reads an uncompressed tar archive in memory, so that no entry can be written anywhere. */
export async function tarEntries(tar: Buffer, { strict, wants }: TarOptions): Promise<TarEntry[]> {
  const { Parser } = await import('tar/parse');
  const entries: TarEntry[] = [];
  await new Promise((resolve, reject) => {
    const parser = new Parser({ strict, brotli: false, zstd: false });
    parser.on('entry', (entry) => {
      const { path, type } = entry;
      try {
        if (!wants(path, type)) return void entry.resume();
      } catch (error) {
        return reject(error);
      }
      const chunks: Buffer[] = [];
      entry.on('end', () => entries.push({ path, content: Buffer.concat(chunks) }));
      entry.on('data', (chunk: Buffer) => chunks.push(chunk));
    });
    parser
      .on('error', strict ? reject : resolve)
      .on('end', resolve)
      .end(tar);
  });
  return entries;
}
