// Unpacking what packing.py wrote, and showing it as text. No text of a run is ever read as HTML.

async function decoded(entry) {
  if (entry.texts) return entry.texts;
  const letters = atob(entry.bytes), bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new globalThis[entry.type + "Array"](await new Response(stream).arrayBuffer());
}

async function unpacked(value, store) {
  if (value === null || typeof value != "object") return value;
  if (value.$) return store[value.$].decoded ??= decoded(store[value.$]);
  const entries = Object.entries(value).map(async ([key, inner]) => [key, await unpacked(inner, store)]);
  return Object.assign(Array.isArray(value) ? [] : {}, Object.fromEntries(await Promise.all(entries)));
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const precise = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 7, maximumFractionDigits: 0, roundingPriority: "morePrecision",
});

function written(value) {
  if (typeof value != "number") return value ?? "";
  if (Number.isNaN(value)) return "";
  return value && Math.abs(value) < 1e-4 ? value.toExponential(3) : precise.format(value);
}

function cell(column, row) {
  if (column.cells) return written(column.cells[row]);
  return column.names ? column.names[column.numbers[row]] ?? String(column.numbers[row]) : written(column.numbers[row]);
}

function tooltip(facts) {
  return element("div", { role: "tooltip" }, ...facts.map(([title, text]) =>
    element("div", {}, title + ": ", element("b", {}, text))));
}

function legend(entries) {
  return entries.map(([text, colour]) => {
    const sign = element("b", {}, text.startsWith("★") ? "★" : "■");
    sign.style.color = colour;
    return element("span", {}, sign, text.replace(/^★ /, ""));
  });
}

// A table that keeps its page, its scroll and the focus when it gets new columns.
class Table {
  static ROWS = 1000;
  page = 0;

  constructor(title) {
    const turner = (text, step) => element("button", { onclick: () => this.turn(step) }, text);
    this.body = element("table", {});
    this.range = element("span", {});
    this.pager = element("p", { className: "controls" }, turner("Previous", -1), turner("Next", 1), this.range);
    this.frame = element("div", { className: "table", tabIndex: 0, role: "region", ariaLabel: title }, this.body);
    this.element = element("section", {}, element("h2", {}, title), this.frame, this.pager);
    new IntersectionObserver((changes) => {
      this.inView = changes.at(-1).isIntersecting;
      if (this.inView && this.waiting) this.show(this.waiting);
    }).observe(this.element);
  }

  // A long table is costly to lay out, so a run that is watched changes it only while it is in view.
  update(columns) {
    if (this.inView || !this.columns) this.show(columns);
    else this.waiting = columns;
  }

  turn(step) {
    this.page += step;
    this.frame.scrollTop = 0;
    this.show(this.columns);
  }

  show(columns) {
    [this.columns, this.waiting] = [columns, null];
    const count = (columns[0].cells ?? columns[0].numbers).length, pages = Math.ceil(count / Table.ROWS) || 1;
    this.page = (this.page + pages) % pages;
    const first = this.page * Table.ROWS, length = Math.min(Table.ROWS, count - first);
    const classes = columns.map((column) =>
      column.names?.length || column.cells?.some((each) => typeof each == "string") ? "text" : "");
    const row = (tag, text) => element("tr", {}, ...columns.map((column, index) =>
      element(tag, { className: classes[index] }, text(column))));
    this.body.replaceChildren(row("th", (column) => column.title),
      ...Array.from({ length }, (_, index) => row("td", (column) => cell(column, first + index))));
    this.pager.hidden = pages == 1;
    this.range.textContent = `Rows ${written(first + 1)} to ${written(first + length)} of ${written(count)}`;
    return this.element;
  }
}

function newPlot(options) {
  const plot = Bokeh.Plotting.figure({
    sizing_mode: "stretch_both", toolbar_location: null, outline_line_color: null, tools: [], ...options,
  });
  for (const axis of plot.axes) {
    axis.setv({ axis_label_text_font_style: "normal", major_label_text_font_size: "12px", minor_tick_line_color: null });
  }
  plot.grid.grid_line_color = "#eef0f3";
  return plot;
}

// Bokeh would read a plain string for mathematics.
const plain = (text) => new Bokeh.PlainText({ text });
const fields = (...names) => Object.fromEntries(names.map((field) => [field, { field }]));

async function mounted(plot, holder) {
  const view = await Bokeh.Plotting.show(plot, holder);
  view.canvas_view.events_el.tabIndex = -1;  // the keys are the page's
  return view;
}
