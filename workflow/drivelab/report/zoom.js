// Redraws each long series with plotly.js, in place of its picture. charts/lines.py describes them.
(() => {
  const held = (id) => document.getElementById(id).textContent;
  const charts = JSON.parse(held("zoom-charts"));
  let library;

  // plotly.js is stored compressed, and unpacked when the first chart needs it.
  async function unpack() {
    const packed = Uint8Array.from(atob(held("zoom-library")), (char) => char.charCodeAt(0));
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
    const script = document.createElement("script");
    script.textContent = await new Response(stream).text();
    document.head.append(script);
  }

  function element(tag, className, text = "") {
    return Object.assign(document.createElement(tag), { className, textContent: text });
  }

  function described({ panels, rule }) {
    // Panels with titles stand side by side. Others are stacked, and share their x axis.
    const isStacked = !panels[0].title;
    const look = { gridcolor: rule, zeroline: false, showline: true, automargin: true };
    const numbers = { exponentformat: "none", separatethousands: true, minorloglabels: "complete" };
    // Asked for more ticks than this, a zoomed log axis labels every digit, and they overprint.
    const axis = (own) => ({ ...look, ...numbers, ...own, nticks: own.type === "log" ? 3 : 8 });
    const layout = {
      grid: isStacked
        ? { rows: panels.length, columns: 1, pattern: "independent", ygap: 0.18 }
        : { rows: 1, columns: panels.length, pattern: "independent", xgap: 0.2 },
      height: isStacked ? 220 + 130 * panels.length : 350,
      margin: { l: 10, r: 10, t: 28, b: 10 },
      font: { family: getComputedStyle(document.body).fontFamily, size: 13 },
      legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom" },
      hoverlabel: { namelength: -1 },
      shapes: [],
    };
    const data = [];
    panels.forEach((panel, index) => {
      const n = index ? index + 1 : "";
      const hovertemplate = `${panel.y.title.text}: %{y:,.3r}<br>${panel.x.title.text}: %{x:,.4~r}`;
      const x = axis(panel.x);
      if (panel.title) x.title.text = `${panel.title}: ${x.title.text}`;
      if (isStacked && index < panels.length - 1) x.title = { text: "" };
      layout[`xaxis${n}`] = isStacked && index ? { ...x, matches: "x" } : x;
      layout[`yaxis${n}`] = axis(panel.y);
      for (const trace of panel.traces) {
        const showlegend = !!trace.name && !data.some((other) => other.name === trace.name);
        data.push({ ...trace, hovertemplate, xaxis: `x${n}`, yaxis: `y${n}`, legendgroup: trace.name, showlegend });
      }
      for (const [x0, x1] of panel.rests) {
        const place = { x0, x1, xref: `x${n}`, y0: 0, y1: 1, yref: `y${n} domain`, layer: "below" };
        const legend = { name: "At rest", showlegend: !layout.shapes.length };
        layout.shapes.push({ type: "rect", ...place, ...legend, fillcolor: rule, line: { width: 0 } });
      }
    });
    return [data, layout];
  }

  async function draw(holder) {
    await (library ??= unpack());
    const chart = charts[holder.dataset.zoom];
    const plot = element("div", "zoom-plot");
    holder.replaceChildren(
      element("div", "zoom-basis note", chart.basis),
      element("div", "zoom-title", chart.title),
      element("div", "note", `${chart.subtitle} Drag to zoom; double-click to go back.`),
      plot,
    );
    const buttons = [["zoom2d", "pan2d", "resetScale2d"]];
    await Plotly.newPlot(plot, ...described(chart), { displaylogo: false, modeBarButtons: buttons });
    // Unlike plotly's own `responsive`, this also follows a change made while its tab was hidden.
    new ResizeObserver(() => holder.clientWidth && Plotly.Plots.resize(plot)).observe(holder);
  }

  const inView = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      inView.unobserve(target);
      draw(target);
    }
  });
  for (const holder of document.querySelectorAll("[data-zoom]")) {
    if (matchMedia("(min-width: 576px) and (hover: hover)").matches) {
      inView.observe(holder);
    } else {
      // A chart that took every touch would stop the page from scrolling.
      const button = element("button", "btn btn-sm btn-outline-secondary", "Zoom and read values");
      button.onclick = () => draw(holder);
      holder.append(button);
    }
  }
})();
