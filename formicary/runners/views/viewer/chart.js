// Costs against iterations or seconds, with the syncs and the moment that is shown.

class Chart {
  constructor(holder, { label, scale, optimum }, along, chosen) {
    const y_range = new Bokeh.DataRange1d({ range_padding: 0.15 });
    const plot = this.plot = newPlot({ y_axis_type: scale, y_range, x_axis_label: along, y_axis_label: plain(label) });
    plot.x_range.range_padding = 0.02;
    for (const axis of plot.axes) if (axis.formatter instanceof Bokeh.BasicTickFormatter) axis.formatter.use_scientific = false;
    if (scale == "log") {
      const ticks = Array.from({ length: 40 }, (_, step) => (step % 2 ? 3 : 1) * 10 ** (Math.floor(step / 2) - 5));
      plot.yaxes[0].setv({ ticker: new Bokeh.FixedTicker({ ticks }), formatter: new Bokeh.BasicTickFormatter() });
    }
    if (along == "iteration") plot.xaxes[0].ticker = new Bokeh.BasicTicker({ min_interval: 1 });
    const source = (...names) => new Bokeh.ColumnDataSource({ data: Object.fromEntries(names.map((name) => [name, []])) });
    [this.lines, this.syncs, this.moment] = [source("xs", "ys", "line_color", "line_width", "name"), source("x", "y"), source("x")];
    plot.scatter({ source: this.syncs, ...fields("x", "y"), marker: "dash", angle: Math.PI / 2, size: 7, color: "#8b949e" });
    if (optimum) plot.hspan([optimum[1]], { line_color: "#22272e", line_dash: "dotted" });
    const lines = plot.multi_line({ source: this.lines, ...fields("xs", "ys", "line_color", "line_width") });
    plot.vspan({ field: "x" }, { source: this.moment, line_color: "#22272e", line_width: 1.5 });
    const tooltips = ({ data }, found) => tooltip([
      [along, written(data.xs[found.index][found.segment_index])],
      [data.name[found.index], written(data.ys[found.index][found.segment_index])],
    ]);
    plot.add_tools(new Bokeh.HoverTool({ renderers: [lines], tooltips, line_policy: "nearest", limit: 1 }));
    this.optimum = optimum;
    holder.replaceChildren();
    this.ready = mounted(plot, holder.appendChild(element("div", {}))).then((view) => {
      holder.onclick = chosen && ((event) =>
        chosen(view.frame.x_scale.invert(event.clientX - view.canvas_view.el.getBoundingClientRect().left)));
      return view;
    });
  }

  // Each line has a name, a colour, x and costs, and may be faint. Returns the legend.
  show(lines, syncs = []) {
    // A cost holds until the next one, so each line is a flight of steps.
    const doubled = (values) => Array.from(values).flatMap((value) => [value, value]);
    this.lines.data = {
      xs: lines.map(({ x }) => doubled(x).slice(1)), ys: lines.map(({ costs }) => doubled(costs).slice(0, -1)),
      name: lines.map(({ name }) => name), line_color: lines.map(({ colour }) => colour),
      line_width: lines.map(({ faint }) => faint ? 0.5 : 1.8),
    };
    const costs = lines.flatMap(({ costs }) => Array.from(costs).filter(Number.isFinite));
    const lowest = costs.reduce((one, other) => Math.min(one, other), this.optimum?.[1] ?? Infinity);
    const highest = costs.reduce((one, other) => Math.max(one, other), lowest);
    const floor = Math.max(lowest - 0.07 * (highest - lowest), lowest > 0 ? 0.8 * lowest : -Infinity);
    this.syncs.data = { x: Array.from(syncs), y: Array.from(syncs, () => floor) };
    const others = [syncs.length && "ticks: syncs", this.optimum && `dotted: ${this.optimum[0]}, ${written(this.optimum[1])}`];
    return [...legend(lines.length > 1 ? lines.map(({ name, colour }) => [name, colour]) : []),
      ...others.filter(Boolean).map((text) => element("span", {}, text))];
  }

  mark(x) {
    this.moment.data = { x: [x] };
  }

  async remove() {
    (await this.ready).remove();
  }
}
