import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Loaded } from "../ui/states";
import { identityQuery } from "./identity";
import { SignInPage } from "./SignInPage";

/** Shows its children for as long as the server knows who is asking. */
export function SignedIn({ children }: { children: ReactNode }) {
  const identity = useQuery(identityQuery);
  const [hasBeen, setHasBeen] = useState(false);
  if (identity.data && !hasBeen) setHasBeen(true);
  return (
    <Loaded query={identity} what="Tracewalk">
      {(who) => (who ? children : <SignInPage hasEnded={hasBeen} />)}
    </Loaded>
  );
}
