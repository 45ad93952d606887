import { useMutation } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { get } from "../api/client";
import type { Trace } from "../api/types";
import { Button } from "../ui/Button";
import { downloadYaml } from "../ui/download";
import { toastError } from "../ui/toasts";

export async function savedCase(request_id: string): Promise<string> {
  return String(await get("/v1/runs/{request_id}/case", { path: { request_id } }));
}

export function SaveCase({ trace }: { trace: Trace }) {
  const save = useMutation({
    mutationFn: () => savedCase(trace.request_id),
    onSuccess: (text) => downloadYaml(`${trace.flow}.test.yaml`, text),
    onError: toastError,
  });
  return (
    <Button
      look="quiet"
      icon={FlaskConical}
      disabled={save.isPending}
      onClick={() => save.mutate()}
    >
      Save as a test
    </Button>
  );
}
