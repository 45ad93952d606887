import { useMutation, useQuery } from "@tanstack/react-query";
import { KeyRound, LogIn } from "lucide-react";
import { useState } from "react";
import { useAddressQuery } from "../app/location";
import logo from "../app/logo.svg";
import { Labelled } from "../forms/Labelled";
import { Button } from "../ui/Button";
import { Note } from "../ui/Note";
import { methodsQuery, providerUrl, signInWithKey } from "./identity";
import "./access.css";

/** The address holds only a code, so that a link cannot put words on this page. */
const FAILURES = new Map([
  ["expired", "That sign-in took too long, or began in another tab. Try again."],
  ["unauthorized", "The identity provider did not sign you in. The server's log has the cause."],
  ["unavailable", "The identity provider cannot be reached. Try again shortly."],
]);

export function SignInPage({ hasEnded }: { hasEnded: boolean }) {
  const hasProvider = useQuery(methodsQuery).data?.oidc;
  const failure = FAILURES.get(useAddressQuery().get("sign_in") ?? "");
  return (
    <main className="sign-in">
      <div className="stack">
        <img src={logo} alt="" width={40} height={40} />
        <h1>Sign in to Tracewalk</h1>
        {hasEnded && <Note tone="amber">Your session has ended. Your drafts are kept.</Note>}
        {failure && <Note tone="red">{failure}</Note>}
        {hasProvider && (
          <>
            <Button look="primary" icon={LogIn} onClick={() => location.assign(providerUrl())}>
              Continue with single sign-on
            </Button>
            <p className="muted">or</p>
          </>
        )}
        <KeyForm look={hasProvider ? "" : "primary"} />
      </div>
    </main>
  );
}

function KeyForm({ look }: { look: string }) {
  const [key, setKey] = useState("");
  const signIn = useMutation({ mutationFn: signInWithKey });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        signIn.mutate(key.trim());
      }}
    >
      <Labelled label="API key" help="From `tracewalk keys create`." error={signIn.error?.message}>
        {(control) => (
          <input
            {...control}
            type="password"
            autoComplete="current-password"
            value={key}
            onChange={({ target }) => setKey(target.value)}
          />
        )}
      </Labelled>
      <Button type="submit" look={look} icon={KeyRound} disabled={!key || signIn.isPending}>
        Sign in with the key
      </Button>
    </form>
  );
}
