addEventListener("beforeunload", (event) => window.hasUnsavedEdits && event.preventDefault());
addEventListener("pagehide", () => emitEvent("leaving"));

// Quasar follows the system by itself, but the editor's colours are set from Python.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", (scheme) =>
  emitEvent("darkness", scheme.matches),
);

// Ctrl-Z belongs to a box while text is being typed in it.
addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
  if ((key !== "z" && key !== "y") || event.target.closest("input, textarea, .cm-editor")) return;
  event.preventDefault();
  emitEvent("history", key === "z" && !event.shiftKey);
});

// A dropped file goes to the page's upload. Left alone, the browser would open it over the page.
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const input = document.querySelector(".drop-target input");
  if (!input) return;
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change"));
});
