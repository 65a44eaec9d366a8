"use strict";

const BUSY_MS = 2000;
const ENDED_MS = 5000; // a run that has ended can still be cleared or deleted
const PATIENCE_MS = 30000;

const partsOf = (page) => [...page.querySelectorAll("[data-part]")];
// As the server sent them, since the reader may have opened a list in the meantime.
const received = new Map(partsOf(document).map((part) => [part.id, part.innerHTML]));

function show(page) {
  // If the server only fails to reach the report that is on show, its reader keeps it.
  const losesFrame = document.querySelector("iframe") && !page.querySelector("iframe");
  if (losesFrame && page.body.dataset.report === document.body.dataset.report) return;
  for (const part of partsOf(page)) {
    if (received.get(part.id) === part.innerHTML) continue;
    received.set(part.id, part.innerHTML);
    document.getElementById(part.id).replaceChildren(...part.childNodes);
  }
  document.title = page.title;
  Object.assign(document.body.dataset, page.body.dataset);
}

// Gives the reason if the page could not be brought up to date.
async function refresh() {
  try {
    const reply = await fetch(location.href, { redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MS) });
    if (reply.type === "opaqueredirect" || [401, 403].includes(reply.status)) {
      return "Your login has expired or no longer allows it. Reload the page.";
    }
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (!partsOf(page).length) return `Airflow answered ${reply.status}. The page keeps trying.`;
    show(page);
    return "";
  } catch {
    return "Airflow does not answer. The page keeps trying.";
  }
}

async function keepFresh() {
  for (;;) {
    await new Promise((wake) => setTimeout(wake, document.body.dataset.ended === "true" ? ENDED_MS : BUSY_MS));
    if (document.hidden) continue;
    const reason = await refresh();
    const notice = document.getElementById("offline");
    notice.textContent = reason && `This page cannot update itself. ${reason}`;
    notice.hidden = !reason;
  }
}

// A link in Airflow's frame cannot lead to another of Airflow's pages, but a link in the page around it can.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[target=_top]");
  if (!link || !window.frameElement) return;
  event.preventDefault();
  Object.assign(window.parent.document.createElement("a"), { href: link.href }).click();
});

document.getElementById("name").hidden = Boolean(window.frameElement); // Airflow's page around the tab names the run
keepFresh();
