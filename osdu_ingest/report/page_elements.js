// What all of the page's lists are made of. page_lists.py gives the layout of their rows.

const ROWS_PER_PAGE = 10;
const ITEMS_PRINTED = 100;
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
  const saveButton = button("Download this list as CSV", () => save(items));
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
