// Uses a page of the report as a reader would, and prints what it then shows.
"use strict";

window.addEventListener("load", () => {
  const lines = [`title: ${document.title}`];
  const texts = (selector) => Array.from(document.querySelectorAll(selector), (found) => found.textContent.trim());
  const note = (label, selector) => lines.push(`${label}: ${texts(selector).join(" | ")}`);
  const click = (selector, index) => document.querySelectorAll(selector)[index].click();
  const press = (key) => document.dispatchEvent(new KeyboardEvent("keydown", { key }));

  if (document.querySelector(".listing")) {
    note("warning", ".warning");
    note("line 4", "#L4 .code");
    note("missed", ".missed th, .missed .code");
    note("marked", "mark");
    note("colours", "#L9 .keyword, #L9 .literal");
    note("line 7", "#L7 .device, #L7 .warps");
    note("line 6", "#L6 .device, #L6 .warps");
    for (const key of "jjkh") {
      press(key);
      lines.push(`${key}: ${location.hash}`);
    }
    for (const choice of document.querySelector("details") ? [0, 1, 1] : []) {
      click("details button", choice);
      note(`instantiation ${choice}`, "#L1 .device");
    }
  } else if (document.querySelector(".kernels")) {
    note("headings", "h2");
    note("kernels", ".kernels td:not([colspan])");
    lines.push(`bars: ${Array.from(document.querySelectorAll(".kernels span"), (bar) => bar.offsetWidth).join(" ")}`);
  } else {
    note("totals", "header p, .totals div:first-child dd");
    note("poor", ".poor");
    note("never launched", ".unlaunched td");
    for (let turn = 0; turn < 2; ++turn) {
      click(".sortable th button", 2);
      note("by device lines", ".sortable td a");
    }
    press("j");
    lines.push(`j: ${document.activeElement.textContent}`);
  }
  document.body.textContent = `\n${lines.join("\n")}\n`;
});
