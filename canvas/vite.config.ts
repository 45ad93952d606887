import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const API = "http://127.0.0.1:8080";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../api/static",
    emptyOutDir: true,
    rolldownOptions: { checks: { moduleLevelDirective: false } }, // Those of React libraries.
    assetsInlineLimit: 0, // The Content-Security-Policy allows no `data:` URL.
    chunkSizeWarningLimit: 800,
    cssTarget: ["chrome123", "firefox120", "safari17.5"], // The first with `light-dark()`.
    license: { fileName: "assets/licenses.md" },
  },
  // Host and Origin both stay this server's, so the API takes them for its own.
  server: { proxy: { "/v1": { target: API, changeOrigin: false } } },
});
