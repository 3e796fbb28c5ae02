// @ts-check
// Filters the laws, copies commands and moves the focus. The page is whole without it.

const filter = /** @type {HTMLFormElement} */ (document.getElementById("filter"));
const words = /** @type {HTMLInputElement} */ (document.getElementById("words"));
const shown = /** @type {HTMLOutputElement} */ (document.getElementById("shown"));
const laws = [.../** @type {NodeListOf<HTMLDetailsElement>} */ (document.querySelectorAll(".law"))].map((element) => ({
  element,
  names: [element.id.toLowerCase(), element.id.toLowerCase().replace(/\d+$/, "")],
  text: [element.dataset.name, ...[...element.querySelectorAll(".statement, .mutants")].map((it) => it.textContent)]
    .join(" ")
    .toLowerCase(),
}));

/** Reads a word as the command does: as an id or a family if it is one. @returns {void} */
function applyFilter() {
  const verdict = new FormData(filter).get("verdict");
  const typed = words.value.toLowerCase().split(/\s+/).filter(Boolean);
  const ids = typed.filter((word) => laws.some((law) => law.names.includes(word)));
  const others = typed.filter((word) => !ids.includes(word));
  for (const { element, names, text } of laws) {
    const named = ids.length === 0 || ids.some((id) => names.includes(id));
    const fits = named && others.every((word) => text.includes(word));
    element.hidden = !fits || (verdict !== "" && verdict !== element.dataset.verdict);
  }
  const count = laws.filter((law) => !law.element.hidden).length;
  shown.value = count === laws.length ? "" : `${count} of ${laws.length} shown`;
}

/** @param {number} offset @returns {void} */
function moveFocus(offset) {
  const visible = laws.map((law) => law.element).filter((element) => !element.hidden);
  const current = visible.findIndex((element) => element.contains(document.activeElement));
  visible[Math.max(current + offset, 0)]?.querySelector("summary")?.focus();
}

/** @returns {void} */
function showLinkedLaw() {
  const law = laws.find(({ element }) => `#${element.id}` === location.hash)?.element;
  if (!law) return;
  if (law.hidden) {
    filter.reset();
    applyFilter();
  }
  law.open = true;
  law.scrollIntoView();
  law.querySelector("summary")?.focus();
}

filter.addEventListener("input", applyFilter);
filter.addEventListener("submit", (event) => {
  event.preventDefault();
  moveFocus(1);
});
addEventListener("hashchange", showLinkedLaw);
addEventListener("keydown", (event) => {
  if (event.target === words || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") words.focus();
  else if (event.key === "j") moveFocus(1);
  else if (event.key === "k") moveFocus(-1);
  else return;
  event.preventDefault();
});

for (const button of document.querySelectorAll(".command button")) {
  const command = /** @type {HTMLElement} */ (button.previousElementSibling);
  button.addEventListener("click", async () => {
    // Where the clipboard is refused, the selection is ready for Ctrl-C.
    getSelection()?.selectAllChildren(command);
    await navigator.clipboard.writeText(command.textContent ?? "");
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

// A long trace opens on its first decisive step.
for (const trace of document.querySelectorAll(".trace")) {
  const decisive = trace.querySelector(".marked");
  if (decisive && trace.scrollHeight > trace.clientHeight) decisive.scrollIntoView({ block: "center", inline: "nearest" });
}
scrollTo(0, 0);
showLinkedLaw();
