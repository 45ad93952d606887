/** Who is signed in. The session is a cookie that no script can read, so the server is asked. */

import { queryOptions, useQuery } from "@tanstack/react-query";
import { get, hasStatus, onUnauthorized, send, urlOf } from "../api/client";
import { queryClient } from "../api/queries";
import type { Permission } from "../api/types";

/** Null if nobody is. */
export const identityQuery = queryOptions({
  queryKey: ["identity"],
  queryFn: () =>
    get("/v1/auth/me").catch((error) => (hasStatus(error, 401) ? null : Promise.reject(error))),
});

/** Only to say so beforehand. The server decides. */
export function useMay(...anyOf: Permission[]): boolean {
  const who = useQuery({ ...identityQuery, refetchOnMount: false }).data;
  return anyOf.some((permission) => who?.permissions.includes(permission));
}

export const methodsQuery = queryOptions({
  queryKey: ["sign-in methods"],
  queryFn: () => get("/v1/auth/methods"),
});

onUnauthorized(() => queryClient.setQueryData(identityQuery.queryKey, null));

/** An event stream does not say why it broke. */
export function checkSession(): void {
  queryClient.invalidateQueries(identityQuery, { cancelRefetch: false });
}

export async function signInWithKey(key: string): Promise<void> {
  if (!/^[!-~]+$/.test(key)) throw new Error("That is not an API key.");
  await send("post", "/v1/auth/session", { headers: { Authorization: `Bearer ${key}` } });
  if (!(await queryClient.fetchQuery(identityQuery))) {
    throw new Error("The key is good, but this browser did not keep the cookie. It needs HTTPS.");
  }
  startAfresh();
}

export function providerUrl(): string {
  return urlOf("/v1/auth/login", {}, { page: pageQuery() });
}

export async function signOut(): Promise<void> {
  await send("delete", "/v1/auth/session");
  startAfresh();
}

/** Loading the page again drops all that the last person had fetched. */
function startAfresh(): void {
  location.replace(`/?${pageQuery()}`);
}

function pageQuery(): string {
  const query = new URLSearchParams(location.search);
  query.delete("sign_in");
  return query.toString();
}
