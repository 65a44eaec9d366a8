// The list of all records, with its filters.

const CAUSES_IN_MENU = 100;
const FINDINGS_SHOWN = 3;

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

  const header = document.getElementById("lists").dataset.csvHeader.split(",");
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
