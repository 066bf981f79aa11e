import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { hasToken, keepToken } from '../api.ts';

export function SignIn(): VNode {
  const [token, setToken] = useState('');
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    keepToken(token.trim());
    location.reload();
  };
  return (
    <form class="card sign-in" onSubmit={submit}>
      <span class="brand">
        <img src="icon.svg" alt="" />
        Verdict
      </span>
      <label>
        Token
        <input
          ref={field}
          type="password"
          required
          pattern="\s*[!-~]+\s*"
          onInput={({ currentTarget }): void => setToken(currentTarget.value)}
        />
      </label>
      {hasToken() ? (
        <p role="alert">The server refused that token.</p>
      ) : (
        <p>The one that the server was started with.</p>
      )}
      <button type="submit">Sign in</button>
    </form>
  );
}
