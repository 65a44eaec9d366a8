// Fills the report's lists, a page of rows at a time. page_lists.py gives the layout of the rows.

const CAUSES_PER_PAGE = 12;
const ROWS_PER_PAGE = 10;
const CAUSES_IN_MENU = 100;
const FINDINGS_SHOWN = 3;
const TYPING_PAUSE_MS = 120;

const lists = JSON.parse(document.getElementById("lists").textContent);

const text = (packed) => (typeof packed === "number" ? lists.texts[packed] : lists.texts[packed[0]] + packed[1]);
const grouped = (number) => number.toLocaleString("en-US");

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

// Gives the function that sets the section's items.
function paginate(section, perPage, drawItem) {
  const rows = section.querySelector(".rows");
  let items = [];
  let first = 0;
  const position = element("span");
  position.setAttribute("role", "status");
  const previous = button("Previous", () => turn(-perPage));
  const next = button("Next", () => turn(perPage));
  const pager = element("div.pager", position, previous, next);
  section.querySelector(".card").append(pager);

  function turn(by) {
    if (first + by < 0 || first + by >= items.length) return;
    first += by;
    draw();
    if (rows.getBoundingClientRect().top < 0) section.scrollIntoView();
  }

  function draw() {
    const shown = items.slice(first, first + perPage);
    const last = first + shown.length;
    rows.replaceChildren(...shown.map((item, offset) => drawItem(item, first + offset)));
    position.textContent = last ? `${grouped(first + 1)} to ${grouped(last)} of ${grouped(items.length)}` : "No match";
    // Not `disabled`, which would take the keyboard's focus away on the last page.
    previous.setAttribute("aria-disabled", first === 0);
    next.setAttribute("aria-disabled", last === items.length);
    pager.classList.toggle("single", items.length > 0 && items.length <= perPage);
    previous.hidden = next.hidden = items.length <= perPage;
  }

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

// Keeps the items in whose texts every typed word occurs, in either case.
function matching(items, input, textsOf) {
  const words = input.value.match(/\S+/g) ?? [];
  const patterns = words.map((word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"));
  if (!patterns.length) return items;
  return items.filter((item) => {
    const texts = textsOf(item);
    return patterns.every((pattern) => texts.some((packed) => pattern.test(text(packed))));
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
    cell.append(disclosure(element("summary", `${grouped(rest.length)} more`), more));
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

// Gives the function that sets the list's filters and moves to it.
function setUpRecords(section) {
  const search = section.querySelector("input");
  const outcomeMenu = section.querySelector("[name=outcome]");
  const causeMenu = section.querySelector("[name=cause]");
  const causeOption = (position) => new Option(text(lists.causes[position][0]), position);
  causeMenu.append(...lists.causes.slice(0, CAUSES_IN_MENU).map((_, position) => causeOption(position)));

  const records = lists.rejected.map(([id, source, findings, kind, surrogateKey, causes]) => {
    const details = text(surrogateKey) === text(id) ? [kind, source] : [surrogateKey, kind, source];
    return { outcome: "rejected", id, details, findings, causes };
  });
  const none = [];
  for (const [outcome, ids] of Object.entries(lists.ids)) {
    for (const id of ids) records.push({ outcome, id, details: none, findings: none, causes: none });
  }

  const show = paginate(section, ROWS_PER_PAGE, ({ outcome, id, details, findings }) => {
    const identity = element("td", ...drawIdentity(id, ...details));
    const row = element("tr", element("td", element("span.outcome", outcome)), identity);
    row.dataset.outcome = outcome;
    if (findings.length) row.append(drawFindings(findings));
    else if (lists.rejected.length) identity.colSpan = 2;
    return row;
  });

  function refresh() {
    const [outcome, cause] = [outcomeMenu.value, causeMenu.value];
    const chosen = records.filter(
      (record) => (!outcome || record.outcome === outcome) && (!cause || record.causes.includes(Number(cause))),
    );
    const textsOf = ({ id, details, findings }) => (findings.length ? [id].concat(details, ...findings) : [id]);
    show(matching(chosen, search, textsOf));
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

function drawIds(label, ids, total) {
  // One box of plain lines, so that all of them can be copied at once.
  const box = element("textarea");
  Object.assign(box, { readOnly: true, rows: Math.min(ids.length, 6), value: ids.map(text).join("\n") });
  const extent = ids.length < total ? `the first ${grouped(ids.length)}; the JSON report has all ` : "";
  return element("label", element("h3", `${label} (${extent}${grouped(total)})`), box);
}

// A bar shows a cause's share of `whole` records. Without `listRecords`, a cause has no button that lists them.
function setUpCauses(section, causes, { whole, idsLabel, listRecords }) {
  const show = paginate(section, CAUSES_PER_PAGE, (cause, position) => {
    const [title, code, records, dependants, remedy, examples, ids, idsTotal] = cause;
    const bar = element("span");
    bar.style.width = `${(100 * records) / whole}%`;
    const indirect = dependants > 0 && element("small", ` (${grouped(dependants)} through another record)`);
    const summary = element(
      "summary",
      element("span.title", text(title), indirect),
      element("span.tag", code),
      element("span.bar", bar),
    );
    const list = () => listRecords({ outcome: "rejected", cause: position });
    return disclosure(summary, () =>
      element(
        "div.explanation",
        element(
          "div.remedy",
          element("p", element("strong", "Fix "), text(remedy)),
          listRecords && button(records === 1 ? "List this record" : `List these ${grouped(records)} records`, list),
        ),
        examples.length > 0 && element("h3", examples.length === 1 ? "Example" : "Examples"),
        ...examples.map(drawExample),
        idsTotal > 0 && drawIds(idsLabel, ids, idsTotal),
      ),
    );
  });
  show(causes);
}

function setUpTable(section, rows) {
  const search = section.querySelector("input");
  const columns = [...section.querySelectorAll("th")].map((heading) => heading.textContent);
  const drawCell = (packed, column) => {
    const cell = element("td", text(packed) || "(none)");
    cell.dataset.label = columns[column];
    return cell;
  };
  const show = paginate(section, ROWS_PER_PAGE, (row) => element("tr", ...row.map(drawCell)));
  search.parentElement.hidden = rows.length <= ROWS_PER_PAGE;
  onTypingPause(search, () => show(matching(rows, search, (row) => row)));
  show(rows);
}

const recordsSection = document.getElementById("records");
if (recordsSection) {
  const listRecords = setUpRecords(recordsSection);
  for (const count of document.querySelectorAll("#counts button")) {
    count.addEventListener("click", () => listRecords({ outcome: count.dataset.outcome }));
  }
  const rejected = lists.rejected.length;
  if (lists.causes.length) {
    setUpCauses(document.getElementById("causes"), lists.causes, { whole: rejected, idsLabel: "Missing ids", listRecords });
  }
  if (lists.warnings.length) {
    const whole = Object.values(lists.ids).reduce((sum, ids) => sum + ids.length, rejected);
    setUpCauses(document.getElementById("warnings"), lists.warnings, { whole, idsLabel: "Records" });
  }
}
for (const [id, rows] of Object.entries(lists.tables)) {
  if (rows.length) setUpTable(document.getElementById(id), rows);
}
