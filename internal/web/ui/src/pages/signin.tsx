import { useState } from "preact/hooks";
import { type Failure, get, token } from "../api";
import { Notice } from "../parts/layout";

/** Asks for a token, and keeps it once the server has accepted it. */
export function SignIn({ done }: { done: () => void }) {
  const [typed, setTyped] = useState("");
  const [problem, setProblem] = useState(token.get() ? "The token is no longer accepted. It may have expired." : "");
  const submit = (event: Event) => {
    event.preventDefault();
    const value = typed.trim().replace(/^Bearer\s+/i, "");
    if (!/^[!-~]+$/.test(value)) {
      setProblem("A token has only ASCII letters, digits and signs, and no spaces.");
      return;
    }
    get("cluster", value).then(
      () => {
        token.set(value);
        done();
      },
      (failure: Failure) => setProblem(failure.status === 401 ? "Kubernetes does not accept this token." : failure.message),
    );
  };
  return (
    <form class="card signin" onSubmit={submit}>
      <h1>Sign in</h1>
      <p class="dim">Use a Kubernetes token. You will see the queues, and the work in the namespaces where you may list pods.</p>
      <label>
        Token
        <input
          type="password"
          autocomplete="off"
          required
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </label>
      {problem && <Notice tone="bad">{problem}</Notice>}
      <button type="submit">Sign in</button>
      <p class="dim">
        For a service account, run <code>kubectl create token NAME</code>. The token stays in this tab.
      </p>
    </form>
  );
}
