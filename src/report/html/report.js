// Sorting, keys, and the counts of one instantiation. The pages are readable without this script.
"use strict";

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
function all(selector, within = document) {
  return Array.from(within.querySelectorAll(selector));
}

/** @param {HTMLElement} heading */
function sortBy(heading) {
  const headings = all(".sortable th");
  const column = headings.indexOf(heading);
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const entries = all(".sortable tbody tr").map((row) => {
    const cell = all("td", row)[column];
    return { row, value: Number(cell.dataset.value || 0), text: cell.textContent || "" };
  });
  entries.sort((a, b) => sign * (a.value - b.value || a.text.localeCompare(b.text)));
  const [body] = all(".sortable tbody");
  entries.forEach(({ row }) => body.append(row));
}

/** @param {HTMLElement} button */
function toggleInstantiation(button) {
  const wasChosen = button.getAttribute("aria-pressed") === "true";
  all("[aria-pressed=true]").forEach((other) => other.setAttribute("aria-pressed", "false"));
  for (const cell of all(".chosen")) {
    cell.textContent = cell.dataset.sum || "";
    cell.classList.remove("chosen");
  }
  if (wasChosen) return;
  button.setAttribute("aria-pressed", "true");
  for (const entry of (button.dataset.lines || "").split(" ").filter(Boolean)) {
    const [line, count] = entry.split(":");
    for (const cell of all(`#L${line} .${button.dataset.side}`)) {
      cell.dataset.sum = cell.textContent || "";
      cell.textContent = count;
      cell.classList.add("chosen");
    }
  }
}

/** @param {HTMLElement | undefined} row */
function goTo(row) {
  if (row) location.replace(`#${row.id}`);
}

/**
 * Moves to the next link or, in a listing, to the next run of lines that are not fully covered.
 * @param {1 | -1} direction
 */
function goToNext(direction) {
  if (!document.querySelector(".listing")) {
    const links = all("main a");
    const next = links[links.findIndex((link) => link === document.activeElement) + direction];
    if (next) next.focus();
    return;
  }
  const here = Number(location.hash.slice(2));
  const gaps = all(":not(.missed) + .missed, .missed:first-child, .partial");
  if (direction < 0) gaps.reverse();
  goTo(gaps.find((row) => direction * (Number(row.id.slice(1)) - here) > 0));
}

function goToHottest() {
  /** @param {HTMLElement} cell */
  const count = (cell) => Number((cell.textContent || "").replace(/,/g, ""));
  const [hottest] = all("td.device").sort((a, b) => count(b) - count(a));
  if (hottest) goTo(hottest.parentElement || undefined);
}

/** @type {Record<string, () => void>} */
const actions = {
  j: () => goToNext(1),
  k: () => goToNext(-1),
  h: goToHottest,
  u: () => location.assign("index.html"),
};

document.addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey && event.key in actions) actions[event.key]();
});
all(".sortable th").forEach((heading) => heading.addEventListener("click", () => sortBy(heading)));
all("details button").forEach((button) => button.addEventListener("click", () => toggleInstantiation(button)));
