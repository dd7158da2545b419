// @ts-check

/**
 * @typedef {{ name: string, unit: string, capacity: number }} Resource
 * @typedef {{ step: number, used: Record<string, number[]>, guaranteed: Record<string, number[]>, waiting: number[], waits: number[] | null }} Chart
 * @typedef {{ name: string, span: number, charts: Record<string, Chart> }} Run
 * @typedef {{ resources: Resource[], queues: string[], runs: Run[] }} Data
 * @typedef {{ x: number[], y: number[], style: import("./uplot/uPlot").Series }} Line
 */

(() => {
  const colors = ["#2b7bd6", "#e0711a", "#2f9e62", "#c2449c", "#8a63d2", "#a58a00"];
  const height = 200;

  /** @param {string} id */
  function element(id) {
    const found = document.getElementById(id);
    if (!found) throw new Error(`the page has no ${id}`);
    return found;
  }

  /** @type {Data} */
  const data = JSON.parse(element("data").textContent ?? "");
  const chooser = /** @type {HTMLSelectElement} */ (element("resource"));
  const longest = Math.max(...data.runs.map((run) => run.span));
  const number = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

  /**
   * The unit in which a number of seconds reads best.
   * @param {number} seconds
   */
  function timeUnit(seconds) {
    if (seconds >= 4 * 86400) return { name: "days", size: 86400 };
    if (seconds >= 3 * 3600) return { name: "hours", size: 3600 };
    if (seconds >= 300) return { name: "minutes", size: 60 };
    return { name: "seconds", size: 1 };
  }

  /**
   * @param {HTMLElement} box
   * @param {string} title
   * @param {string} xLabel
   * @param {Line[]} lines
   */
  function plot(box, title, xLabel, lines) {
    if (lines.length === 0) {
      box.textContent = `${title}: no job started.`;
      return [];
    }
    const axis = { stroke: getComputedStyle(box).color, grid: { stroke: "#8882", width: 1 }, ticks: { stroke: "#8884", width: 1 } };
    /** @type {(plot: unknown, value: number | null) => string} */
    const value = (_, v) => (v == null ? "" : number.format(v));
    /** @type {import("./uplot/uPlot").Options} */
    const options = {
      title,
      width: box.clientWidth,
      height,
      legend: { markers: { dash: (_, i) => (lines[i - 1]?.style.dash ? "dashed" : "solid") } },
      scales: { x: { time: false }, y: { range: (_plot, _least, most) => [0, most > 0 ? most * 1.05 : 1] } },
      axes: [
        { ...axis, label: xLabel, labelFont: "12px system-ui", labelSize: 16, size: 28 },
        { ...axis, values: (_, ticks) => ticks.map((tick) => compact.format(tick)) },
      ],
      series: [{ label: xLabel, value }, ...lines.map((line) => ({ width: 1.5, spanGaps: true, points: { show: false }, value, ...line.style }))],
    };
    return [new uPlot(options, uPlot.join(lines.map((line) => [line.x, line.y])), box)];
  }

  /**
   * Draws a queue's three charts, each with a line for every run.
   * @param {HTMLElement} row
   * @param {string} queue
   */
  function draw(row, queue) {
    const resource = data.resources[chooser.selectedIndex];
    const runs = data.runs.flatMap((run, i) => {
      const chart = run.charts[queue];
      return chart ? [{ ...run, chart, stroke: colors[i % colors.length] }] : [];
    });
    const time = timeUnit(longest);
    const wait = timeUnit(Math.max(...runs.map((run) => run.chart.waits?.at(-1) ?? 0)));
    const paths = uPlot.paths.stepped?.({ align: 1 });
    /** @type {Line[][]} */
    const [usage = [], backlog = [], waits = []] = [];
    for (const { name, span, chart, stroke } of runs) {
      const several = data.runs.length > 1;
      const fill = several ? undefined : `${stroke}22`;
      /** @type {(values: number[], style: Line["style"]) => Line} */
      const course = (values, style) => ({
        x: [...values.map((_, i) => i * chart.step), span].map((seconds) => seconds / time.size),
        y: [...values, values.at(-1) ?? 0],
        style: { stroke, paths, ...style },
      });
      const guaranteed = chart.guaranteed[resource?.name ?? ""];
      usage.push(course(chart.used[resource?.name ?? ""] ?? [], { label: several ? name : "used", fill }));
      if (guaranteed) usage.push(course(guaranteed, { label: several ? `${name} guarantee` : "guarantee", dash: [6, 4] }));
      backlog.push(course(chart.waiting, { label: several ? name : "waiting", fill }));
      if (chart.waits) {
        waits.push({ x: chart.waits.map((_, i) => i), y: chart.waits.map((s) => s / wait.size), style: { label: several ? name : "wait", stroke, fill } });
      }
    }
    if (queue === "root" && resource) {
      usage.push({ x: [0, longest / time.size], y: [resource.capacity, resource.capacity], style: { label: "capacity", stroke: "#888", dash: [2, 3] } });
    }
    const [first, second, third] = [document.createElement("div"), document.createElement("div"), document.createElement("div")];
    row.replaceChildren(first, second, third);
    return [
      ...plot(first, `Usage, in ${resource?.unit ?? "nothing"}`, time.name, usage),
      ...plot(second, "Backlog, in pods", time.name, backlog),
      ...plot(third, `Wait, in ${wait.name}`, "percentile of jobs", waits),
    ];
  }

  chooser.append(...data.resources.map((resource) => new Option(resource.name)));
  for (const queue of data.queues) {
    const heading = document.createElement("h3");
    const row = document.createElement("div");
    heading.textContent = queue === "root" ? "The cluster" : queue;
    row.className = "row";
    element("charts").append(heading, row);

    // A row is drawn when it comes near the window, so that a page of many queues opens at once.
    /** @type {import("./uplot/uPlot")[]} */
    let plots = [];
    let near = false;
    let stale = true;
    const refresh = () => {
      if (!near || !stale) return;
      for (const old of plots) old.destroy();
      plots = draw(row, queue);
      stale = false;
    };
    new IntersectionObserver(
      (entries) => {
        near = entries.at(-1)?.isIntersecting ?? false;
        refresh();
      },
      { rootMargin: "3000px" },
    ).observe(row);
    chooser.addEventListener("change", () => {
      stale = true;
      refresh();
    });
    window.addEventListener("resize", () => {
      for (const shown of plots) shown.setSize({ width: shown.root.parentElement?.clientWidth ?? 0, height });
    });
  }
})();
