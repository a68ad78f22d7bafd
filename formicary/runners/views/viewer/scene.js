// A picture of pictures.py, drawn with Bokeh.

const PIXELS_FOR_A_LABEL = 1500, TEXT_HEIGHT = 13;

// For each type of marks: its glyph, and the columns of the rows that are drawn.
const GLYPHS = {
  edges: {
    add: (plot, source) => plot.segment({ source, ...fields("x0", "y0", "x1", "y1", "line_color", "line_width") }),
    columns: ({ x, y, tails, heads }, each, colours, sizes) => ({
      x0: each((row) => x[tails[row]]), y0: each((row) => y[tails[row]]),
      x1: each((row) => x[heads[row]]), y1: each((row) => y[heads[row]]), line_color: colours, line_width: sizes,
    }),
  },
  points: {
    add: (plot, source, { marker }) => plot.scatter({
      source, marker, ...fields("x", "y", "size", "fill_color"),
      line_color: marker == "star" ? "white" : "#444c56", line_width: 0.5,
    }),
    columns: ({ x, y }, each, fill_color, size) => ({ x: each((row) => x[row]), y: each((row) => y[row]), fill_color, size }),
  },
  bars: {
    add: (plot, source) => plot.quad({
      source, ...fields("left", "right", "bottom", "top", "fill_color", "line_width"), line_color: "#444c56",
    }),
    columns: ({ left, bottom, width, height }, each, fill_color) => ({
      left: each((row) => left[row]), right: each((row) => left[row] + width[row]), fill_color,
      bottom: each((row) => bottom[row]), top: each((row) => bottom[row] + height[row]),
      line_width: each(() => left.length > 3000 ? 0 : 0.4),
    }),
  },
  cells: { add: (plot, source) => plot.image_rgba({ source, x: -0.5, y: -0.5, ...fields("image", "dw", "dh") }) },
};

function image({ mask, width, kinds, colours, wall }) {
  const { color2rgba } = Bokeh.require("core/util/color");
  const shades = new Uint32Array(Uint8Array.from([wall, "white", ...colours].flatMap((each) => color2rgba(each))).buffer);
  const pixels = new Uint32Array(mask.length), rows = new Int32Array(mask.length).fill(-1);
  for (let index = 0, row = 0; index < mask.length; index++) {
    pixels[index] = shades[mask[index] ? 2 + kinds[rows[index] = row++] : 0];
  }
  const dh = mask.length / width, { ndarray } = Bokeh.require("core/util/ndarray");
  return [rows, { image: [ndarray(pixels, { dtype: "uint32", shape: [dh, width] })], dw: [width], dh: [dh] }];
}

function shapes(paint) {
  const { kinds, size, colours } = paint;
  const rows = Int32Array.from(kinds.keys())
    .filter((row) => paint.type != "edges" || kinds[row] >= 0).sort((one, other) => kinds[one] - kinds[other]);
  const each = (value) => new Float64Array(rows).map(value);
  const coloured = Array.from(rows, (row) => colours[kinds[row]] ?? "white");
  return [rows, GLYPHS[paint.type].columns(paint, each, coloured, each((row) => size[row % size.length]))];
}

class SceneView {
  moved = new Map();  // the reader's own view, for each kind of picture
  renderers = new Map();
  pen = Object.assign(document.createElement("canvas").getContext("2d"), { font: "12px sans-serif" });

  constructor(holder) {
    const [x_range, y_range] = [0, 1].map(() => new Bokeh.Range1d({ start: 0, end: 1 }));
    const plot = this.plot = newPlot({ x_range, y_range, min_border: 0, lod_threshold: 20000 });
    const wheel = new Bokeh.WheelZoomTool({ zoom_on_axis: true, speed: 1 / 400 });
    this.hover = new Bokeh.HoverTool({ tooltips: (source, found) => this.facts(source, found), limit: 1 });
    plot.add_tools(new Bokeh.PanTool(), wheel, this.hover);
    plot.toolbar.active_scroll = wheel;
    this.labels = new Bokeh.ColumnDataSource({ data: { x: [], y: [], text: [], x_offset: [], y_offset: [], size: [] } });
    this.lettering = [
      plot.scatter({ source: this.labels, ...fields("x", "y", "size"), color: "#22272e" }),
      plot.text({
        source: this.labels, ...fields("x", "y", "text", "x_offset", "y_offset"), text_baseline: "middle",
        text_font: "sans-serif", text_font_size: "12px", text_color: "#22272e", background_fill_color: "white",
      }),
    ];
    for (const range of [x_range, y_range]) range.change.connect(() => this.viewChanged());
    for (const side of [plot.properties.inner_width, plot.properties.inner_height]) side.change.connect(() => this.place());
    holder.addEventListener("keydown", (event) => this.pressed(event));
    this.ready = mounted(plot, holder);
  }

  get view() {
    const { x_range, y_range } = this.plot;
    return [x_range.start, x_range.end, y_range.start, y_range.end];
  }

  set view([left, right, bottom, top]) {
    this.plot.x_range.setv({ start: left, end: right });
    this.plot.y_range.setv({ start: bottom, end: top });
  }

  get pixels() {
    return [this.plot.properties.inner_width, this.plot.properties.inner_height].map((side) => side.is_unset ? 0 : side.get_value());
  }

  show(picture) {
    const { plot } = this, { paints, axes, rows } = this.picture = picture;
    this.kind = `${paints[0].type == "cells"} ${axes}`;
    const drawn = paints.map((paint, index) => {
      const [rows, data] = paint.type == "cells" ? image(paint) : shapes(paint);
      const key = `${index} ${paint.type} ${paint.marker}`;
      if (!this.renderers.has(key)) {
        this.renderers.set(key, GLYPHS[paint.type].add(plot, new Bokeh.ColumnDataSource({ data }), paint));
      }
      const renderer = this.renderers.get(key);
      Object.assign(renderer.data_source, { data, paint, rows });
      return renderer;
    });
    if (plot.renderers.length != drawn.length + 2 || drawn.some((each, index) => each != plot.renderers[index])) {
      plot.renderers = [...drawn, ...this.lettering];
      this.hover.renderers = drawn;
    }
    if (this.frame != (this.frame = JSON.stringify([axes, rows]))) this.showAxes(axes, rows);
    plot.background_fill_color = paints[0].type == "cells" ? "#f0f2f4" : "white";
    this.place();
  }

  showAxes(axes, rows) {
    const [across, up] = [this.plot.xaxes[0], this.plot.yaxes[0]], step = Math.ceil(rows.length / 25);
    [across, up].forEach((axis, index) => axis.setv({ visible: !!axes, axis_label: plain(axes?.[index] ?? "") }));
    const named = rows.map((name, row) => [rows.length - 0.5 - row, plain(name)]);
    up.major_label_overrides = new Map(named);
    up.ticker = !rows.length ? new Bokeh.BasicTicker()
      : new Bokeh.FixedTicker({ ticks: named.filter((_, row) => row % step == 0).map(([height]) => height) });
    across.formatter.use_scientific = false;
    this.plot.grid.visible = !!axes && !rows.length;
  }

  // The reader's view or else the whole picture, widened where it must stay to scale.
  place() {
    const [width, height] = this.pixels;
    if (!this.picture || !width || !height) return;
    const own = this.moved.get(this.kind);
    let [left, right, bottom, top] = own ?? this.picture.bounds;
    if (!this.picture.axes) {
      const scales = [(right - left) / width, Math.abs(top - bottom) / height];
      const scale = own ? scales[0] : Math.max(...scales), [x, y] = [(left + right) / 2, (bottom + top) / 2];
      const [across, up] = [scale * width / 2, Math.sign(top - bottom) * scale * height / 2];
      [left, right, bottom, top] = [x - across, x + across, y - up, y + up];
    }
    this.placing = true;
    this.view = [left, right, bottom, top];
    this.placing = false;
    this.label();
  }

  viewChanged() {
    if (this.placing) return;
    this.moved.set(this.kind, this.view);
    clearTimeout(this.labelling);
    this.labelling = setTimeout(() => this.label(), 60);
  }

  fit() {
    this.moved.delete(this.kind);
    this.place();
  }

  move(factor, across = 0, up = 0) {
    const [left, right, bottom, top] = this.view;
    const ends = (low, high, shift) => [-1, 1].map((side) => (low + high) / 2 + (high - low) * (shift + side * factor / 2));
    this.view = [...ends(left, right, across), ...ends(bottom, top, up)];
  }

  pressed(event) {
    const move = {
      "+": [0.5], "=": [0.5], "-": [2], ArrowLeft: [1, -0.2], ArrowRight: [1, 0.2], ArrowUp: [1, 0, 0.2], ArrowDown: [1, 0, -0.2],
    }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(move || event.key == "0")) return;
    event.preventDefault();
    move ? this.move(...move) : this.fit();
  }

  // Once few enough are in view. The numbers come first, and a name only where it then runs into nothing.
  label() {
    const { x = [], y, numbers, names, widths } = this.picture.labels ?? {};
    const [left, right, bottom, top] = this.view, [width, height] = this.pixels;
    const [across, up] = [width / (right - left), height / (top - bottom)];
    const most = width * height / PIXELS_FOR_A_LABEL * (widths ? 10 : 1);
    let seen = [];
    for (let row = 0; row < x.length && seen.length <= most; row++) {
      const spot = { row, x: (x[row] - left) * across, y: (y[row] - bottom) * up, text: "", width: 0, shift: 4 };
      if (spot.x >= 0 && spot.x <= width && spot.y >= 0 && spot.y <= height) seen.push(spot);
    }
    if (seen.length > most) seen = [];
    const number = (row) => numbers ? String(numbers[row]) : "", name = (row) => names ? cell(names, row) : "";
    for (const wish of [number, (row) => `${number(row)} ${name(row)}`.trim()]) {
      for (const spot of seen) {
        const text = wish(spot.row), wide = text && this.pen.measureText(text).width + 3;
        const isFree = (shift) => widths ? wide < widths[spot.row] * across && Math.abs(up) > TEXT_HEIGHT
          : spot.x + shift >= 0 && spot.x + shift + wide <= width && seen.every((other) =>
            other == spot || !other.width || Math.abs(other.y - spot.y) >= TEXT_HEIGHT ||
            other.x + other.shift >= spot.x + shift + wide || other.x + other.shift + other.width <= spot.x + shift);
        const shift = text && (widths ? [1.5 - wide / 2] : [4, -1 - wide]).find(isFree);
        if (shift) Object.assign(spot, { text, width: wide, shift });
      }
    }
    const dotted = !widths && !this.picture.paints.some(({ marker }) => marker == "circle");
    this.lettering[1].glyph.background_fill_alpha = widths ? 0 : 0.6;
    this.labels.data = {
      x: seen.map(({ row }) => x[row]), y: seen.map(({ row }) => y[row]), text: seen.map(({ text }) => text),
      x_offset: seen.map(({ shift }) => shift), y_offset: seen.map(() => widths ? 0 : -8), size: seen.map(() => dotted ? 4 : 0),
    };
  }

  facts({ paint, rows }, found) {
    const [column, line] = [Math.round(found.x), Math.round(found.y)], inCells = paint.type == "cells";
    const row = rows[inCells ? line * paint.width + column : found.index];
    if (!(row >= 0)) return null;
    const facts = paint.facts.map((fact) => [fact.title, cell(fact, row)]), { axes } = this.picture;
    if (inCells) facts.unshift(["row, column", `${line}, ${column}`]);
    if (paint.type == "points" && axes) facts.unshift([axes[0], written(paint.x[row])], [axes[1], written(paint.y[row])]);
    return facts.length ? tooltip(facts) : null;
  }
}
