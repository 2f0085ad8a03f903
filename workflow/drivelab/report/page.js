// What the HTML report adds to Quarto's page: links to claims, contents for a phone, and tables' aids.
(() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  // A link to a claim opens the tab that its verdict is about.
  function showClaim(hash) {
    const claim = document.getElementById(decodeURIComponent(hash.slice(1)));
    const view = claim?.dataset.view && document.querySelector(`.view[data-view="${claim.dataset.view}"]`);
    if (!view) return;
    const pane = view.closest(".tab-pane");
    if (pane) bootstrap.Tab.getOrCreateInstance(document.querySelector(`[data-bs-target="#${pane.id}"]`)).show();
    requestAnimationFrame(() => {
      claim.scrollIntoView({ behavior: "instant" });
      // Many verdicts can push the chart off the screen.
      const chart = view.querySelector(".picture, .wide");
      if (chart.getBoundingClientRect().top > 0.6 * innerHeight) chart.scrollIntoView({ behavior: "instant", block: "nearest" });
    });
  }
  addEventListener("load", () => showClaim(location.hash));
  addEventListener("hashchange", () => showClaim(location.hash));
  addEventListener("click", ({ target }) => showClaim(target.closest("a")?.hash ?? ""));

  // Quarto hides its contents on a narrow screen.
  const contents = element("details", { className: "contents d-md-none" });
  contents.append(element("summary", { textContent: "Contents" }));
  for (const link of all("#TOC a")) {
    const className = link.closest("ul ul") ? "inner" : "";
    const entry = element("a", { href: link.getAttribute("href"), textContent: link.textContent, className });
    entry.addEventListener("click", () => (contents.open = false));
    contents.append(entry);
  }
  document.querySelector("main").prepend(contents);

  const widths = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      const isCut = target.scrollWidth > target.clientWidth + 1;
      target.previousElementSibling.hidden = !isCut;
      target.tabIndex = isCut ? 0 : -1;
    }
  });
  for (const box of all(".wide, .diagram")) {
    box.before(element("p", { className: "cut note", textContent: "Scroll sideways for the rest →", hidden: true }));
    widths.observe(box);
  }

  // An exhibit comes with its exact data. Any other table offers its cells.
  function cell({ textContent }) {
    const text = textContent.replaceAll("\u2060", "").replace(/\s+/g, " ").trim();
    // A spreadsheet would run these as formulas.
    return `"${text.replace(/^[=+@-]/, "'$&").replaceAll('"', '""')}"`;
  }
  for (const box of all(".wide").filter((each) => !each.closest(".exhibit"))) {
    const csv = all("tr", box).map((row) => [...row.cells].map(cell).join(",") + "\n").join("");
    const href = `data:text/csv;charset=utf-8,${encodeURIComponent(csv)}`;
    const links = element("p", { className: "links" });
    links.append(element("a", { href, download: `${box.closest("section")?.id || "table"}.csv`, textContent: "Download the data" }));
    if (document.getElementById("methods") && !box.closest("#appendices")) {
      links.append(" · ", element("a", { href: "#methods", textContent: "Methods" }));
    }
    box.after(links);
  }
})();
