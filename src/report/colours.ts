export const [BOLD, DIM, RED, GREEN, YELLOW, BLUE, CYAN] = [1, 2, 31, 32, 33, 34, 36] as const;

export function paint({ colour }: { colour: boolean }, code: number | undefined, text: string): string {
  return colour && code !== undefined && text !== '' ? `\x1b[${code}m${text}\x1b[0m` : text;
}
