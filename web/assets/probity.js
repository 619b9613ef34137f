// Live updates, filters without a reload, chart tooltips and the theme switch. Every page works without it.
// It draws nothing and computes no number: it only moves markup that the server has rendered and escaped.
"use strict";

const REFRESH_MS = 1000;
const root = document.documentElement;

root.classList.add("scripted");
root.dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

/**
 * Makes `old` look like `fresh`, keeping the nodes that stay, and with them focus, selection and open menus.
 * @param {Node} old
 * @param {Node} fresh
 */
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element) || old.tagName !== fresh.tagName || old.id !== fresh.id) {
    old.parentNode?.replaceChild(fresh, old);
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const chosen = fresh instanceof HTMLSelectElement ? fresh.value : "";
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  olds.forEach((child, index) => (freshes[index] ? morph(child, freshes[index]) : child.remove()));
  old.append(...freshes.slice(olds.length));
  if (old instanceof HTMLSelectElement) old.value = chosen;
  if (old instanceof HTMLInputElement) old.checked = old.defaultChecked;
}

let latestRequest = 0;

/** Shows the page at the current address, unless a later request overtakes this one. */
async function reload() {
  const request = ++latestRequest;
  const html = await fetch(location.href).then((response) => (response.status < 500 ? response.text() : null), () => null);
  if (request !== latestRequest) return;
  document.querySelector("#offline")?.toggleAttribute("hidden", html !== null);
  const old = document.querySelector("main");
  const fresh = html && new DOMParser().parseFromString(html, "text/html").querySelector("main");
  if (old && fresh) morph(old, fresh);
}

async function keepLive() {
  if (document.querySelector("main[data-live]") && !document.hidden) await reload();
  setTimeout(keepLive, REFRESH_MS);
}

/** @param {HTMLFormElement} form */
function applyFilters(form) {
  const url = new URL(form.action);
  for (const [name, value] of new FormData(form)) {
    if (value !== "") url.searchParams.append(name, String(value));
  }
  history.pushState(null, "", url);
  void reload();
}

/** @param {Element | null} point */
function showTooltip(point) {
  const tooltip = document.querySelector("#tooltip");
  const dot = point?.querySelector("circle")?.getBoundingClientRect();
  if (!(tooltip instanceof HTMLElement)) return;
  document.querySelector(".point.active")?.classList.remove("active");
  tooltip.hidden = !dot;
  if (!point || !dot) return;
  point.classList.add("active");
  tooltip.textContent = `${point.closest(".series")?.getAttribute("data-name")}\n${point.getAttribute("aria-label")}`;
  const left = dot.right + 12 + tooltip.offsetWidth < root.clientWidth ? dot.right + 12 : dot.left - 12 - tooltip.offsetWidth;
  tooltip.style.left = `${Math.max(4, left)}px`;
  tooltip.style.top = `${Math.min(dot.bottom + 8, innerHeight - tooltip.offsetHeight - 4)}px`;
}

/**
 * The point nearest to the pointer in its chart. Time weighs most, so that the pointer picks a run first.
 * @param {MouseEvent} event
 * @returns {Element | null}
 */
function nearestPoint(event) {
  const dots = event.target instanceof Element ? event.target.closest(".chart")?.querySelectorAll(".point circle") : null;
  let nearest = null;
  let least = Infinity;
  for (const dot of dots ?? []) {
    const { x, y, width, height } = dot.getBoundingClientRect();
    const distance = Math.hypot(x + width / 2 - event.clientX, (y + height / 2 - event.clientY) / 8);
    if (distance < least) [nearest, least] = [dot.parentElement, distance];
  }
  return nearest;
}

/** @param {EventTarget | null} inside */
function closeMenus(inside) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!(inside instanceof Node && menu.contains(inside))) menu.removeAttribute("open");
  }
}

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  closeMenus(event.target);
  if (event.target.closest("#theme")) switchTheme();
  const href = !event.target.closest("a") && nearestPoint(event)?.getAttribute("href");
  if (href) location.assign(href);
});

document.addEventListener("keydown", (event) => {
  const point = document.activeElement?.closest(".point");
  const next = { ArrowLeft: point?.previousElementSibling, ArrowRight: point?.nextElementSibling }[event.key];
  if (next instanceof SVGAElement) {
    next.focus();
    event.preventDefault();
  } else if (event.key === "Escape") {
    document.activeElement?.closest(".menu")?.querySelector("summary")?.focus();
    closeMenus(null);
    showTooltip(null);
  }
});

document.addEventListener("focusin", ({ target }) => {
  closeMenus(target);
  showTooltip(target instanceof Element ? target.closest(".point") : null);
});

document.addEventListener("change", ({ target }) => {
  const form = target instanceof Element && target.closest(".filters") ? target.closest("form") : null;
  if (form) applyFilters(form);
});

document.addEventListener("submit", (event) => {
  const question = event.target instanceof HTMLElement ? event.target.dataset.confirm : undefined;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("pointermove", (event) => showTooltip(nearestPoint(event)));
addEventListener("scroll", () => showTooltip(document.activeElement?.closest(".point") ?? null));
addEventListener("popstate", () => void reload());
setTimeout(keepLive, REFRESH_MS);
