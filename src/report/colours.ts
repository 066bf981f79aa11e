export const BOLD = 1;
export const DIM = 2;
export const RED = 31;
export const GREEN = 32;
export const YELLOW = 33;
export const BLUE = 34;
export const CYAN = 36;

export function paint({ colour }: { colour: boolean }, code: number | undefined, text: string): string {
  return colour && code !== undefined && text !== '' ? `\x1b[${code}m${text}\x1b[0m` : text;
}
