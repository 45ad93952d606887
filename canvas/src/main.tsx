import "./app/theme.css";
import "./ui/controls.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { SignedIn } from "./access/SignedIn";
import { queryClient } from "./api/queries";
import { App } from "./app/App";

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <SignedIn>
        <App />
      </SignedIn>
    </QueryClientProvider>
  </StrictMode>,
);
