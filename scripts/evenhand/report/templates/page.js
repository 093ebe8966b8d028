"use strict";
const search = document.getElementById("search");
if (search) {
  const rows = JSON.parse(document.getElementById("strata-rows").textContent);
  const body = document.querySelector("#strata-table tbody");
  const firstRows = [...body.children];
  const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const keys = rows.map((row) => fold([row[0], row[1], row[6]].join(" ")));
  const status = document.getElementById("search-status");
  const firstStatus = status.textContent;
  const most = 200;

  const tableRow = (values) => {
    const row = firstRows[0].cloneNode(true);
    [...row.cells].forEach((cell, i) => ((cell.firstElementChild || cell).textContent = values[i]));
    row.querySelector(".chip").className = "chip " + values[7];
    return row;
  };
  search.addEventListener("input", () => {
    const terms = fold(search.value).split(/\s+/).filter(Boolean);
    const found = rows.filter((_, i) => terms.every((term) => keys[i].includes(term)));
    const exact = (row) => fold(row[0]) === terms.join(" ");
    found.sort((a, b) => exact(b) - exact(a));
    body.replaceChildren(...(terms.length ? found.slice(0, most).map(tableRow) : firstRows));
    status.textContent = terms.length
      ? `Showing ${Math.min(found.length, most)} of ${found.length.toLocaleString("en")} that match.`
      : firstStatus;
  });
}

// Paper has nothing to click, so folded parts open for printing.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  folded.forEach((part) => (part.open = true));
});
addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)));
