/** Removes the user, password and query, any of which may be a token, from every URL in a text. One that is the whole text needs no scheme. */
export function withoutCredentials(text: string): string {
  return text
    .replace(/^(?![a-z][a-z0-9+]*:\/\/)[^\s/:@]+:\S*@(?=[\w.-]+(:\d+)?(\/\S*)?$)/i, '')
    .replace(/\b([a-z][a-z0-9+]{1,15}:\/\/)[^\s"]*@(?![\w-]+:[0-9a-f]{32})/gi, '$1')
    .replace(/\b(https?:\/\/[^\s'"?]*)\?[^\s'"]*/gi, '$1');
}

/** The same for every way to spell one repository: `example.com/team/shop`. */
export function repositoryName(url: string): string {
  return withoutCredentials(url.trim())
    .replace(/^[^/@]+@([^/:]+):\/?/, '$1/')
    .replace(/^[a-z][a-z0-9+]*:\/\//i, '')
    .replace(/(\/?\.git)?\/*$/, '');
}
