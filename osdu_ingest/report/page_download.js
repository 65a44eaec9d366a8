// Saves a list as a CSV file in which no spreadsheet takes a cell for a formula.

const BEFORE_FORMULA = new RegExp(document.getElementById("lists").dataset.beforeFormula, "g");
const SECONDS_TO_START_A_DOWNLOAD = 60;

const csvLine = (cells) =>
  `${cells.map((cell) => `"${cell.replace(BEFORE_FORMULA, "$1'").replaceAll('"', '""')}"`).join(",")}\r\n`;

function download(name, header, rows) {
  const link = document.createElement("a");
  link.download = `${name}.csv`;
  // The byte order mark makes Excel read UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", [header].concat(rows).map(csvLine).join("")], { type: "text/csv" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 1000 * SECONDS_TO_START_A_DOWNLOAD);
}
