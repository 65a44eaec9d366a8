// Fills each section of the page with its list.

// A column named Place is shown in small print under the one named Record.
function setUpTable(section, rows) {
  const search = section.querySelector("input");
  const headings = [...section.querySelectorAll("th")];
  const columns = headings.map((heading) => heading.textContent);
  const above = columns.indexOf("Record");
  const below = above < 0 ? -1 : columns.indexOf("Place");
  headings[below]?.remove();

  function drawRow(row) {
    const cells = row.map((packed, column) => {
      const cell = element("td", text(packed), column === above && below >= 0 && element("small", text(row[below])));
      cell.dataset.label = columns[column];
      return cell;
    });
    const drawn = element("tr", ...cells.filter((_, column) => column !== below));
    if (section.id === "changes") drawn.dataset.change = text(row[0]);
    return drawn;
  }

  const cellsOf = (row) => row.map(text);
  const show = paginate(section, ROWS_PER_PAGE, drawRow, (chosen) => download(section.id, columns, chosen.map(cellsOf)));
  search.parentElement.hidden = rows.length <= ROWS_PER_PAGE;
  onTypingPause(search, () => show(matching(rows, search.value, cellsOf)));
  show(rows);
}

const recordsSection = document.getElementById("records");
if (recordsSection) {
  const listRecords = setUpRecords(recordsSection);
  for (const count of document.querySelectorAll("#counts button")) {
    count.addEventListener("click", () => listRecords({ outcome: count.dataset.outcome }));
  }
  const rejected = lists.rejected.length;
  if (lists.causes.rows.length) {
    const section = document.getElementById("causes");
    setUpCauses(section, lists.causes, { whole: rejected, idsTitle: "Missing ids", listRecords });
    offerMissingIds(section);
  }
  if (lists.warnings.rows.length) {
    const whole = Object.values(lists.others).reduce((sum, rows) => sum + rows.length, rejected);
    setUpCauses(document.getElementById("warnings"), lists.warnings, { whole, idsTitle: "Records" });
  }
}
for (const [id, rows] of Object.entries(lists.tables)) {
  if (rows.length) setUpTable(document.getElementById(id), rows);
}
