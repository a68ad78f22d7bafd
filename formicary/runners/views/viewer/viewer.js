// The controls. A report has its runs and pictures in the page, and a watched run gets them from its server.

const page = new Proxy({}, { get: (_, id) => document.getElementById(id) });
const content = JSON.parse(page.content.textContent), scene = globalThis.scene = new SceneView(page.scene);
const tables = new Map();
let run, chart, playing, drawing = 0;
let wanted = Infinity;  // the iteration that the reader chose; at the end it follows the newest

async function ask(path, query) {
  return fetch(`${path}?${new URLSearchParams(query)}`).then((answer) => answer.json())
    .catch(() => ({ state: "away", says: "The server does not answer. This page goes on once formicary watch runs again." }));
}

function moments(colony = page.colony.value) {
  const { value: layer } = page.layer;
  if (!content) return run.moments[layer] ?? [];
  return Object.entries(run.pictures[layer] ?? {}).filter(([, own]) => colony in own).map(([iteration]) => +iteration);
}

// Arrays are known by their content, so `marks` is the same for two pictures that look alike.
async function pictureAt(iteration) {
  const { value: layer } = page.layer, { value: colony } = page.colony;
  const answer = content ? { picture: run.pictures[layer][iteration][colony], store: content.store }
    : await ask("/picture", { layer, iteration, colony });
  if (!answer.picture) return answer;
  const { title, note, legend, ...drawn } = answer.picture, marks = JSON.stringify(drawn);
  return { ...marks == scene.picture?.marks ? scene.picture : await unpacked(drawn, answer.store), title, note, legend, marks };
}

function nearest(listed, iteration) {
  if (iteration == Infinity) return listed.length - 1;
  return listed.reduce((best, each, index) => Math.abs(each - iteration) < Math.abs(listed[best] - iteration) ? index : best, 0);
}

// The options are changed in place, which leaves an open list open.
function offer(select, options) {
  const chosen = select.value;
  options.forEach(([value, text], index) => {
    const option = select.options[index] ?? select.appendChild(new Option());
    if (option.value != String(value) || option.text != text) Object.assign(option, { value, text });
  });
  select.length = options.length;
  select.value = options.some(([value]) => String(value) == chosen) ? chosen : options[0]?.[0];
  select.parentElement.hidden = options.length < 2;
}

async function draw() {
  const usual = { expertise: "all", shared: "all", brought: "with most gain" }[page.layer.value] ?? "the leader";
  const drawn = run.colonies.filter((each) => moments(each).length);
  offer(page.colony, [["", usual], ...drawn.map((each) => [each, String(each)])]);
  const listed = moments(), index = nearest(listed, wanted), iteration = listed[index];
  page.viewer.hidden = !listed.length;
  if (!listed.length) return;
  page.time.hidden = listed.length < 2 && !!content;
  Object.assign(page.moment, { max: listed.length - 1, value: index, ariaValueText: `iteration ${iteration}` });
  const { lines, iteration: x, syncs } = run.chart, { value: colony } = page.colony;
  page.chart.hidden = page.lines.hidden = x.length < 2;
  if (chart.shows != (chart.shows = [run.version, run.file, run.id, colony].join())) {
    page.lines.replaceChildren(...chart.show(lines.map((line) => ({ ...line, x, faint: colony && line.colony != colony })), syncs));
  }
  const key = [run.file, run.id, page.layer.value, colony, iteration].join();
  if (key == scene.shows) return;
  const turn = ++drawing;
  scene.shows = null;
  page.scene.ariaBusy = true;
  const picture = await pictureAt(iteration);
  if (turn != drawing) return;
  page.scene.ariaBusy = false;
  page.note.textContent = picture.says ?? picture.note;
  page.scene.classList.toggle("stale", !!picture.says);
  if (picture.state != "away") scene.shows = key;  // a refusal is not asked for again
  if (picture.says) return;
  if (picture.marks != scene.picture?.marks) scene.show(picture);
  chart.mark(iteration);
  page.iteration.textContent = written(iteration);
  page.title.textContent = picture.title;
  page.legend.replaceChildren(...legend(picture.legend));
}

function goTo(iteration) {
  const listed = moments(), index = nearest(listed, iteration);
  wanted = index == listed.length - 1 ? Infinity : listed[index];
  return draw();
}

async function play() {
  const turn = playing = playing ? null : {};
  page.play.textContent = playing ? "Pause" : "Play";
  for (let index = wanted == Infinity ? 0 : +page.moment.value + 1; turn && playing == turn; index = +page.moment.value + 1) {
    const pause = new Promise((resolve) => setTimeout(resolve, moments().length > 60 ? 70 : 600));
    await goTo(moments()[index] ?? Infinity);
    if (wanted == Infinity) return playing == turn && play();
    await pause;
  }
}

async function showRun(described, store, sameProblem) {
  const { pictures, ...rest } = described, earlier = run;
  run = { ...await unpacked(rest, store), pictures };
  document.querySelector("main").hidden = false;
  page.headline.textContent = run.headline;
  page.effort.textContent = run.effort;
  page.settings.replaceChildren(...run.settings.map(([name, value]) => element("span", {}, name + " ", element("b", {}, value))));
  for (const [title, table] of tables) {
    if (!sameProblem || !run.tables.some(([own]) => own == title)) tables.delete(title), table.element.remove();
  }
  if (!sameProblem) {
    wanted = Infinity;
    scene.moved.clear();
    scene.place();
    chart?.remove();
    chart = new Chart(page.chart, run.chart, "iteration", goTo);
  }
  for (const [title, columns] of run.tables) {
    if (!tables.has(title)) page.tables.append(tables.set(title, new Table(title)).get(title).element);
    tables.get(title)[content ? "show" : "update"](columns);
  }
  offer(page.layer, run.layers);
  if (run.colony != null && (run.id != earlier?.id || earlier.colony == null)) page.colony.replaceChildren(new Option("", run.colony));
  await draw();
}

async function showComparison({ results, settings, problems, colours }, runs) {
  const section = Object.assign(page.comparison, { hidden: false });
  section.append(element("h1", {}, `${runs.length} runs compared`), new Table("Results").show(results),
    settings.length > 1 ? new Table("Settings that differ").show(settings) : element("p", {}, "Their settings are the same."));
  const charts = await unpacked(runs.map((each) => each.chart), content.store);
  for (const problem of problems.filter((each) => each.runs.length > 1)) {
    const key = element("p", { className: "legend" });
    section.append(element("h2", {}, `The best cost on ${problem.name}`), key);
    for (const along of ["iteration", "seconds"]) {
      const holder = section.appendChild(element("div", { className: "chart", role: "img", ariaLabel: `The best cost by ${along}` }));
      key.replaceChildren(...new Chart(holder, charts[problem.runs[0]], along).show(problem.runs.map((each) =>
        ({ name: runs[each].file, colour: colours[each], x: charts[each][along], costs: charts[each].best }))));
    }
  }
  const problemOf = (number) => problems.find((each) => each.runs.includes(number));
  offer(page.run, runs.map((each, number) => [number, each.file]));
  let shown = 0;
  page.run.onchange = () => showRun(runs[+page.run.value], content.store, problemOf(shown) == problemOf(shown = +page.run.value));
}

async function catchUp() {
  const status = await ask("/status", { have: run?.version ?? "" });
  if (page.status.textContent != status.says) {
    Object.assign(page.status, { hidden: false, textContent: status.says }).dataset.state = status.state;
  }
  if (status.run) {
    const same = status.run.id == run?.id;
    // The reader's iteration stays on offer after its checkpoint has made room for newer ones.
    for (const [layer, listed] of Object.entries(same ? status.run.moments : {})) {
      if (run.moments[layer]?.includes(wanted) && !listed.includes(wanted)) listed.push(wanted);
      listed.sort((one, other) => one - other);
    }
    await showRun({ ...status.run, version: status.version }, status.store, same);
  } else if (status.version && !scene.shows && page.scene.ariaBusy != "true") {
    await draw();
  }
}

async function follow() {
  try {
    if (!document.hidden) await catchUp();
  } finally {
    setTimeout(follow, 500);
  }
}

page.layer.onchange = page.colony.onchange = draw;
page.moment.oninput = () => goTo(moments()[page.moment.value]);
page.play.onclick = play;
page.closer.onclick = () => scene.move(0.5);
page.further.onclick = () => scene.move(2);
page.fit.onclick = () => scene.fit();

if (!content) follow();
if (content?.comparison) await showComparison(content.comparison, content.runs);
if (content) await showRun(content.runs[0], content.store, false);
