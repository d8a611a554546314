// Sorting, filtering and opening for the pages. All content is already in the HTML.
"use strict";

const NO_FILTER = { text: "", group: "" };
/** All that can add a step to the history, in the order of the HTML, which sorting does not change. */
const ORIGINS = all(document, "a[href^='#'], .opener");

/**
 * @param {ParentNode} root
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function all(root, selector) {
  return /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
}

/** @param {string} text */
function fold(text) {
  return text.normalize("NFC").toLowerCase().trim();
}

/**
 * Each `tbody` is one item, so a skill's cases move with its row.
 * @param {HTMLElement} table
 * @param {HTMLElement} heading
 */
function sortBy(table, heading) {
  const key = heading.dataset.sort ?? "";
  const isText = "text" in heading.dataset;
  const was = heading.getAttribute("aria-sort");
  const ascending = was ? was === "descending" : isText;
  for (const other of all(table, "th[data-sort]")) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const collator = new Intl.Collator(undefined, { numeric: true });
  const items = all(table, ":scope > tbody").sort((first, second) => {
    const a = first.dataset[key] ?? "";
    const b = second.dataset[key] ?? "";
    // An unknown is neither high nor low, so it always comes last.
    if (!a || !b) return Number(!a) - Number(!b);
    const order = isText ? collator.compare(a, b) : Number(a) - Number(b);
    return ascending ? order : -order;
  });
  table.append(...items);
}

/** @typedef {{text: string, group: string}} Filter */

/**
 * @param {HTMLElement} list
 * @returns {Filter}
 */
function filterOf(list) {
  const text = list.querySelector("input")?.value ?? "";
  const group = all(list, "[data-show][aria-pressed=true]")[0]?.dataset.show ?? "";
  return { text, group };
}

/** @param {HTMLElement} list */
function filter(list) {
  const { text: typed, group } = filterOf(list);
  const words = fold(typed).split(/\s+/);
  const items = all(list, "tbody[data-name]");
  for (const item of items) {
    const { name = "", words: about = "", groups = "" } = item.dataset;
    const text = fold(`${name} ${about} ${groups}`);
    const inGroup = !group || groups.split(" ").includes(group);
    item.hidden = !(inGroup && words.every((word) => text.includes(word)));
  }
  const shown = items.filter((item) => !item.hidden).length;
  for (const status of all(list, "[role=status]")) {
    status.textContent = shown === items.length ? "" : `${shown} of ${items.length} shown`;
  }
}

/**
 * @param {HTMLElement} list
 * @param {Filter} wanted
 */
function setFilter(list, { text, group }) {
  for (const input of list.querySelectorAll("input")) input.value = text;
  for (const chip of all(list, "[data-show]")) {
    chip.setAttribute("aria-pressed", String(chip.dataset.show === group));
  }
  filter(list);
}

/**
 * @param {Element} item
 * @param {boolean} open
 */
function setOpen(item, open) {
  // Building thousands of trials up front would slow the page. The template escaped this markup.
  const packed = item.querySelector("noscript");
  if (packed) {
    const unpacked = new DOMParser().parseFromString(packed.textContent ?? "", "text/html");
    packed.replaceWith(...unpacked.body.children);
  }
  item.classList.toggle("open", open);
  item.querySelector(".opener")?.setAttribute("aria-expanded", String(open));
}

/** @param {string} hash */
function skillAt(hash) {
  const item = document.getElementById(hash.slice(1));
  return item?.matches("tbody") ? item : null;
}

function closeDotLists() {
  for (const list of all(document, ":popover-open")) list.hidePopover();
}

/**
 * Opens the skill that an address names, even if a filter hides it.
 * @param {string} hash
 */
function reveal(hash) {
  closeDotLists();
  const item = skillAt(hash);
  const list = item?.closest(".list");
  if (!item || !(list instanceof HTMLElement)) return;
  if (item.hidden) setFilter(list, NO_FILTER);
  setOpen(item, true);
  item.scrollIntoView();
  // When it is the browser that follows an address, it moves the focus after this returns.
  setTimeout(() => all(item, ".opener")[0]?.focus({ preventScroll: true }));
}

/**
 * What Back brings back. `origin` is a place in `ORIGINS`.
 * @typedef {{open: string[], filters: Filter[], top: number, origin: number}} View
 */

/**
 * Stores the page as it stands in the history's current entry.
 * @param {HTMLElement | undefined} origin It gets the focus on return.
 */
function remember(origin) {
  /** @type {View} */
  const view = {
    open: all(document, "tbody.open").map((item) => item.id),
    filters: all(document, ".list").map(filterOf),
    top: scrollY,
    origin: origin ? ORIGINS.indexOf(origin) : -1,
  };
  history.replaceState(view, "");
}

/** @param {View} view */
function restore({ open, filters, top, origin }) {
  closeDotLists();
  for (const item of all(document, "tbody[id]")) {
    const wasOpen = open.includes(item.id);
    if (item.classList.contains("open") !== wasOpen) setOpen(item, wasOpen);
  }
  for (const [at, list] of all(document, ".list").entries()) setFilter(list, filters[at] ?? NO_FILTER);
  scrollTo({ top });

  const dotList = ORIGINS[origin]?.closest("[popover]");
  if (dotList instanceof HTMLElement) {
    // Closing the list hands the focus back to whatever had it when the list opened.
    all(document, `.dot[popovertarget="${dotList.id}"]`)[0]?.focus({ preventScroll: true });
    dotList.showPopover();
  }
  ORIGINS[origin]?.focus({ preventScroll: !dotList });
}

/**
 * An opened skill can fill many screens, so it is a step in the history, with an address to share.
 * @param {Element} item
 */
function toggle(item) {
  const opens = !item.classList.contains("open");
  if (opens) {
    remember(all(item, ".opener")[0]);
    history.pushState(null, "", `#${item.id}`);
  } else if (location.hash === `#${item.id}`) {
    history.replaceState(null, "", location.href.split("#")[0]);
  }
  setOpen(item, opens);
}

/** @param {MouseEvent} event */
function followLink(event) {
  const link = event.target instanceof Element ? event.target.closest("a[href^='#']") : null;
  const wantsANewTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!(link instanceof HTMLAnchorElement) || wantsANewTab) return;
  remember(link);
  if (!skillAt(link.hash)) return;
  // The browser notes the place to return to as the step is added, so that must come before any scrolling.
  event.preventDefault();
  history.pushState(null, "", link.hash);
  reveal(link.hash);
}

/** @param {HTMLElement} list */
function setUpList(list) {
  list.addEventListener("input", () => filter(list));
  list.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element)) return;
    const heading = target.closest("th[data-sort]");
    const chip = target.closest("[data-show]");
    const item = target.closest("tr.row")?.parentElement;
    const table = heading?.closest("table");
    if (heading instanceof HTMLElement && table) sortBy(table, heading);
    else if (chip instanceof HTMLElement) setFilter(list, { ...filterOf(list), group: chip.dataset.show ?? "" });
    else if (item?.id) toggle(item);
  });
}

/**
 * Lights one node of the graph with its neighbours, and lists them by relation.
 * @param {HTMLElement} graph
 * @param {string} id The empty string selects nothing.
 */
function selectNode(graph, id) {
  const nodes = new Map(all(graph, ".node").map((node) => [node.dataset.node ?? "", node]));
  /** @type {Map<string, string[]>} */
  const related = new Map();
  for (const edge of all(graph, ".edge")) {
    const { from = "", to = "", forward = "", back = "" } = edge.dataset;
    const touches = from === id || to === id;
    edge.classList.toggle("lit", touches);
    if (!touches) continue;
    const relation = from === id ? forward : back;
    const other = from === id ? to : from;
    related.set(relation, [...(related.get(relation) ?? []), other]);
  }
  const lit = new Set([id, ...[...related.values()].flat()]);
  for (const [key, node] of nodes) {
    node.classList.toggle("lit", lit.has(key));
    node.classList.toggle("chosen", key === id);
  }
  graph.classList.toggle("focused", nodes.has(id));
  for (const picker of graph.querySelectorAll("select")) picker.value = id;

  /** @type {(tag: string, text?: string) => HTMLElement} */
  const make = (tag, text = "") => Object.assign(document.createElement(tag), { textContent: text });
  const { name, kind, note } = nodes.get(id)?.dataset ?? {};
  const parts = name ? [make("small", kind), make("h3", name), make("p", note)] : [];
  for (const [relation, others] of related) {
    parts.push(make("h4", relation));
    for (const other of others) {
      const button = make("button", nodes.get(other)?.dataset.name);
      button.dataset.node = other;
      parts.push(button);
    }
  }
  all(graph, ".about")[0]?.replaceChildren(...parts);
}

/** @param {HTMLElement} graph */
function setUpGraph(graph) {
  const picker = graph.querySelector("select");
  picker?.addEventListener("change", () => selectNode(graph, picker.value));
  graph.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element) || !target.closest("svg, button")) return;
    selectNode(graph, target.closest("[data-node]")?.getAttribute("data-node") ?? "");
    if (!target.closest("button")) return;
    // The button may be gone, and the keyboard's place would go with it.
    const about = all(graph, ".about")[0];
    about?.focus({ preventScroll: true });
    about?.scrollIntoView({ block: "nearest" });
  });
}

for (const list of all(document, ".list")) setUpList(list);
for (const graph of all(document, ".graph")) setUpGraph(graph);
document.addEventListener("click", followLink);
window.addEventListener("popstate", ({ state }) => {
  if (state) restore(state);
  else reveal(location.hash);
});
reveal(location.hash);
