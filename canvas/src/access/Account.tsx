import { useQuery } from "@tanstack/react-query";
import { CircleUser, LogOut } from "lucide-react";
import { useState } from "react";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { toastError } from "../ui/toasts";
import { identityQuery, signOut } from "./identity";
import "./access.css";

export function Account() {
  const who = useQuery({ ...identityQuery, refetchOnMount: false }).data;
  const [isOpen, setOpen] = useState(false);
  if (!who?.can_sign_out) return null;
  const title = `Signed in as ${who.name}`;
  const leave = (
    <Button icon={LogOut} onClick={() => signOut().catch(toastError)}>
      Sign out
    </Button>
  );
  return (
    <>
      <button
        type="button"
        className="account"
        aria-label={title}
        title={title}
        onClick={() => setOpen(true)}
      >
        <CircleUser size={18} />
        <span className="clipped">{who.name}</span>
      </button>
      {isOpen && (
        <Dialog title={title} actions={leave} onClose={() => setOpen(false)}>
          <dl className="account-facts">
            <dt>Roles</dt>
            <dd>{who.roles.join(", ") || "None. Ask an administrator for one."}</dd>
            {who.roles.includes("runner") && (
              <>
                <dt>May start</dt>
                <dd>{who.flows.join(", ") || "No flow"}</dd>
              </>
            )}
            <dt>In the audit log</dt>
            <dd>
              <code>{who.actor}</code>
            </dd>
          </dl>
        </Dialog>
      )}
    </>
  );
}
