addEventListener("beforeunload", (event) => window.hasUnsavedEdits && event.preventDefault());
addEventListener("pagehide", () => emitEvent("leaving"));

// Quasar follows the system by itself, but the editor's colours are set from Python.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", (scheme) =>
  emitEvent("darkness", scheme.matches),
);
