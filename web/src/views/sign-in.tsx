import { useLayoutEffect, useRef } from "preact/hooks";
import { refused, token } from "../api/token";
import { useStore } from "../lib/store";
import { Field } from "../ui/fields";
import { Heading } from "../ui/page";

export function SignIn() {
  const form = useRef<HTMLFormElement>(null);
  const input = () => form.current!.querySelector("input")!;
  useLayoutEffect(() => input().focus(), []);
  const wasRefused = useStore(refused);
  const onSubmit = (event: Event) => {
    event.preventDefault();
    token.publish(input().value.trim());
  };
  return (
    <main class="sign-in">
      <form
        ref={form}
        class="card padded stack"
        onSubmit={onSubmit}
        onInput={() => refused.publish(false)}
      >
        <strong class="brand">sweepd</strong>
        <Heading title="Sign in" />
        {wasRefused && (
          <p class="notice tone-bad" role="alert">
            The daemon refused that token. It may be mistyped or revoked.
          </p>
        )}
        <Field label="Token" type="password" autocomplete="current-password" required />
        <button class="primary">Sign in</button>
        <p class="muted">
          sweepd writes its first token to <code>operator.token</code> in its state folder. An
          operator can make more.
        </p>
      </form>
    </main>
  );
}
