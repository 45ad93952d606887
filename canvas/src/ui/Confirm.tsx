import { useMutation } from "@tanstack/react-query";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { Note } from "./Note";

interface Props {
  title: string;
  verb: string;
  look: string;
  children: string;
  act(): Promise<unknown>;
  onClose(): void;
}

/** Asks before it acts, and stays open to show a failure. */
export function Confirm({ title, verb, look, children, act, onClose }: Props) {
  const change = useMutation({ mutationFn: act, onSuccess: onClose });
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look={look} disabled={change.isPending}>
        {verb}
      </Button>
    </>
  );
  return (
    <Dialog title={title} actions={actions} onSubmit={change.mutate} onClose={onClose}>
      <p>{children}</p>
      {change.error && <Note tone="red">{change.error.message}</Note>}
    </Dialog>
  );
}
