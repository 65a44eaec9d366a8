// Fills the report's lists, a page of rows at a time. page_lists.py gives the layout of the rows.
// page.py puts page_search.js and page_download.js before this file.

const CAUSES_PER_PAGE = 12;
const ROWS_PER_PAGE = 10;
const ITEMS_PRINTED = 100;
const ITEMS_IN_A_CAUSE = 6;
const CAUSES_IN_MENU = 100;
const FINDINGS_SHOWN = 3;
const TYPING_PAUSE_MS = 120;

const lists = JSON.parse(document.getElementById("lists").textContent);

const text = (packed) => (typeof packed === "number" ? lists.texts[packed] : lists.texts[packed[0]] + packed[1]);
const grouped = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

// Strings among the children become text nodes, which is what keeps users' text from becoming markup.
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.filter(Boolean));
  return made;
}

function button(label, onClick) {
  const made = element("button", label);
  made.addEventListener("click", onClick);
  return made;
}

// Gives the function that sets the section's items. A button hands all of them to `save`.
function paginate(section, perPage, drawItem, save) {
  const rows = section.querySelector(".rows");
  let items = [];
  let first = 0;
  const position = element("span");
  position.setAttribute("role", "status");
  const previous = button("Previous", () => turn(-perPage));
  const next = button("Next", () => turn(perPage));
  const saveButton = button("", () => save(items));
  saveButton.name = "download";
  section.querySelector(".card").append(element("div.pager", position, previous, next, saveButton));

  function turn(by) {
    if (first + by < 0 || first + by >= items.length) return;
    first += by;
    draw();
    if (rows.getBoundingClientRect().top < 0) section.scrollIntoView();
  }

  function draw(start = first, most = perPage) {
    const shown = items.slice(start, start + most);
    const last = start + shown.length;
    rows.replaceChildren(...shown.map((item, offset) => drawItem(item, start + offset)));
    position.textContent = last ? `${grouped(start + 1)} to ${grouped(last)} of ${grouped(items.length)}` : "No match";
    // Not `disabled`, which would take the keyboard's focus away on the last page.
    previous.setAttribute("aria-disabled", start === 0);
    next.setAttribute("aria-disabled", last === items.length);
    previous.hidden = next.hidden = items.length <= most;
    saveButton.hidden = !last;
    saveButton.textContent = items.length > 1 ? `Download all ${grouped(items.length)} as CSV` : "Download as CSV";
  }

  let onScreen = []; // kept, so that what was open is still open after printing
  addEventListener("beforeprint", () => {
    onScreen = [...rows.children];
    draw(0, ITEMS_PRINTED);
    if (items.length > ITEMS_PRINTED) position.append(". The rest is not printed, but can be downloaded from the page.");
    for (const details of rows.querySelectorAll("details")) openNow(details);
  });
  addEventListener("afterprint", () => {
    draw();
    rows.replaceChildren(...onScreen);
  });

  return (newItems) => {
    items = newItems;
    first = 0;
    draw();
  };
}

function onTypingPause(input, action) {
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(action, TYPING_PAUSE_MS);
  });
}

function drawFinding([code, path, message, hint]) {
  return element(
    "div.finding",
    element("div", element("code", text(path) || "/"), " ", element("span.tag", text(code))),
    element("div", text(message)),
    text(hint) && element("div.hint", element("strong", "Hint "), text(hint)),
  );
}

function drawFindings(findings) {
  const cell = element("td", ...findings.slice(0, FINDINGS_SHOWN).map(drawFinding));
  const rest = findings.slice(FINDINGS_SHOWN);
  if (rest.length) {
    const more = () => element("div.more", ...rest.map(drawFinding));
    cell.append(disclosure(element("summary", counted(rest.length, "more finding")), more));
  }
  return cell;
}

function drawIdentity(id, ...details) {
  const lines = details.map(text).filter(Boolean);
  return [element("code.id", text(id) || "(no id)"), ...lines.map((line) => element("small", line))];
}

// Its content is made when it is first opened.
function disclosure(summary, drawContent) {
  const details = element("details", summary);
  details.addEventListener("toggle", () => details.append(drawContent()), { once: true });
  return details;
}

// The browser's own toggle event would come too late for printing.
function openNow(details) {
  details.open = true;
  details.dispatchEvent(new Event("toggle"));
}

// Gives the function that sets the list's filters and moves to it.
function setUpRecords(section) {
  const search = section.querySelector("input");
  const outcomeMenu = section.querySelector("[name=outcome]");
  const causeMenu = section.querySelector("[name=cause]");
  const causes = lists.causes.rows;
  const causeOption = (position) => new Option(text(causes[position][0]), position);
  causeMenu.append(...causes.slice(0, CAUSES_IN_MENU).map((_, position) => causeOption(position)));
  if (causes.length > CAUSES_IN_MENU) {
    const note = new Option(`Choose the other ${grouped(causes.length - CAUSES_IN_MENU)} in the list of causes`);
    causeMenu.append(Object.assign(note, { disabled: true }));
  }

  const records = lists.rejected.map(([id, source, findings, kind, surrogateKey, causes]) => {
    const details = text(surrogateKey) === text(id) ? [kind, source] : [surrogateKey, kind, source];
    return { outcome: "rejected", id, kind, source, details, findings, causes };
  });
  const none = [];
  for (const [outcome, rows] of Object.entries(lists.others)) {
    for (const [id, source] of rows) records.push({ outcome, id, source, details: [source], findings: none, causes: none });
  }

  function drawRecord({ outcome, id, details, findings }) {
    const identity = element("td", ...drawIdentity(id, ...details));
    const row = element("tr", element("td", element("span.outcome", outcome)), identity);
    row.dataset.outcome = outcome;
    if (findings.length) row.append(drawFindings(findings));
    else if (lists.rejected.length) identity.colSpan = 2;
    return row;
  }

  function rowsOf({ outcome, id, kind, source, findings }) {
    const record = [outcome, text(id), kind === undefined ? "" : text(kind), text(source)];
    return findings.length ? findings.map((finding) => [...record, ...finding.map(text)]) : [[...record, "", "", "", ""]];
  }

  const header = ["outcome", "id", "kind", "source", "code", "path", "message", "hint"];
  const show = paginate(section, ROWS_PER_PAGE, drawRecord, (chosen) => download("records", header, chosen.flatMap(rowsOf)));

  function refresh() {
    const [outcome, cause] = [outcomeMenu.value, causeMenu.value];
    const chosen = records.filter(
      (record) => (!outcome || record.outcome === outcome) && (!cause || record.causes.includes(Number(cause))),
    );
    show(matching(chosen, search.value, ({ id, details, findings }) => [id].concat(details, findings.flat()).map(text)));
  }

  function filterBy({ outcome = "", cause = "" }) {
    if (cause !== "" && !causeMenu.querySelector(`[value="${cause}"]`)) causeMenu.append(causeOption(cause));
    [search.value, outcomeMenu.value, causeMenu.value] = ["", outcome, cause];
    refresh();
  }

  onTypingPause(search, refresh);
  outcomeMenu.addEventListener("change", () => {
    if (outcomeMenu.value !== "rejected") causeMenu.value = "";
    refresh();
  });
  causeMenu.addEventListener("change", () => {
    if (causeMenu.value) outcomeMenu.value = "rejected";
    refresh();
  });
  section.querySelector("[name=clear]").addEventListener("click", () => filterBy({}));
  refresh();

  return (filters) => {
    filterBy(filters);
    section.querySelector("h2").focus({ preventScroll: true });
    section.scrollIntoView();
  };
}

function drawExample([id, source, finding]) {
  return element("div.example", element("div", ...drawIdentity(id, source)), drawFinding(finding));
}

// The first few of a cause's files or ids, and a button that downloads them all. `cellsOf` gives an item's texts.
function drawShortList(title, header, items, cellsOf) {
  const drawItem = (item) => {
    const [name, number] = cellsOf(item);
    return element("li", element("code", name), number && element("small", ` ${counted(Number(number), "record")}`));
  };
  const unlisted = items.length - ITEMS_IN_A_CAUSE;
  const save = () => download(title.toLowerCase().replaceAll(" ", "-"), header, items.map(cellsOf));
  return element(
    "div.short-list",
    element("h3", `${title} (${grouped(items.length)})`),
    element("ul", ...items.slice(0, ITEMS_IN_A_CAUSE).map(drawItem)),
    unlisted > 0 && element("p.note", `and ${grouped(unlisted)} more, which the download has`),
    items.length > 1 && button(`Download ${title.toLowerCase()}`, save),
  );
}

// A bar shows a cause's share of `whole` records. Without `listRecords`, a cause has no button that lists them.
function setUpCauses(section, { rows, ids }, { whole, idsTitle, listRecords }) {
  function drawExplanation([, , records, remedy, examples, files], position) {
    const list = () => listRecords({ outcome: "rejected", cause: position });
    const fileCells = ([name, number]) => [text(name), String(number)];
    return element(
      "div.explanation",
      element(
        "div.remedy",
        element("p", element("strong", "Fix "), text(remedy)),
        listRecords && button(records === 1 ? "List this record" : `List these ${grouped(records)} records`, list),
      ),
      examples.length > 0 && element("h3", examples.length === 1 ? "Example" : "Examples"),
      ...examples.map(drawExample),
      element(
        "div.short-lists",
        files.length > 0 && drawShortList("Files", ["file", "records"], files, fileCells),
        ids[position] && drawShortList(idsTitle, ["id"], ids[position], (id) => [text(id)]),
      ),
    );
  }

  function drawCause(cause, position) {
    const [title, code, records] = cause;
    const bar = element("span");
    bar.style.width = `${(100 * records) / whole}%`;
    const parts = [element("span.title", text(title)), element("span.tag", code), element("span.bar", bar)];
    return disclosure(element("summary", ...parts), () => drawExplanation(cause, position));
  }

  const cellsOf = ([title, code, records, remedy]) => [text(title), code, String(records), text(remedy)];
  const save = () => download(section.id, ["cause", "code", "records", "fix"], rows.map(cellsOf));
  paginate(section, CAUSES_PER_PAGE, drawCause, save)(rows);
}

function offerMissingIds(section) {
  const ids = Object.values(lists.causes.ids).flat();
  if (!ids.length) return;
  const save = () => download("missing-ids", ["id"], ids.map((id) => [text(id)]));
  const label = ids.length === 1 ? "the missing id" : `all ${grouped(ids.length)} missing ids`;
  section.querySelector("[name=download]").before(button(`Download ${label}`, save));
}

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
