// The causes of rejections and warnings, each of which opens to its fix, examples, files and ids.

const CAUSES_PER_PAGE = 12;
const ITEMS_IN_A_CAUSE = 6;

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
