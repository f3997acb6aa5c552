// A run's three steps. Each job shows under the button that started it.

import { h, svg } from "../shared/dom.js";
import { button, link, sheet } from "../shared/elements.js";
import { choiceField, labelled, menu } from "../shared/forms.js";
import { term } from "../shared/glossary.js";
import { isBusy, jobList, jobsAt, jobsElsewhere } from "../shared/jobs.js";
import { capitalised, counted, number } from "../shared/text.js";

const PURPOSES = {
  step1: "learns to caption, from the captioned photos",
  step2: "adds the pairs",
  step3: "adds real photos of the novel objects",
};
const FAMILY_NAMES = { vlm: "Pretrained: the best captions", updown: "Up-Down: the paper's model" };
// Each with its title, and its value in the checkpoint that was kept.
const CURVES = {
  "validation/cider": ["Validation CIDEr", "cider"],
  "validation/f1": ["Validation F1", "f1"],
  "train/loss": ["Training loss"],
  "train/reward": ["Reward"],
};

export function trainPage(data, ui) {
  const choices = ui.draft("run", data.run);
  const family = data.has_begun ? null : (choices.values.family ?? data.family);
  const train = (step) => () => ui.send({ type: "train", step, family });
  const place = (step) => `train/${data.run}/${step}`;
  // Those from a terminal, or of another run while they last, have no button here.
  const onTop = (job) =>
    [place("all"), "train"].includes(job.place) ||
    (job.state === "running" &&
      job.place.startsWith("train/") &&
      !data.steps.some(({ step }) => job.place === place(step)));
  return sheet(
    "train",
    "Train",
    "A job goes on when you close this tab, and so does one from a terminal.",
    jobsElsewhere(data, ui, "train"),
    h(
      "section.box.stack",
      null,
      runChoices(data, ui, choices, family),
      runButtons(data, ui, train("all")),
      jobList(data.jobs.filter(onTop), ui),
    ),
    data.steps.map((step) => stepCard(step, data, ui, train(step.step), jobsAt(data, ui, place(step.step)))),
  );
}

function runChoices(data, ui, choices, family) {
  const chooseRun = (run) => ui.sendInTurn({ type: "go", to: { ...data.address, run } });
  const newRun = () =>
    ui.open({
      kind: "ask",
      title: "Start a new run",
      text: "It can have another model, set or settings. The runs so far stay, to compare with.",
      field: "Name",
      value: data.free_name,
      action: "Start it",
      event: { type: "new-run" },
    });
  const fixed = h("select", { ariaLabel: "Model", disabled: true }, h("option", null, FAMILY_NAMES[data.family]));
  return h(
    "div.fields",
    null,
    labelled("Run", menu("Run", data.runs, data.run, chooseRun)),
    family
      ? choiceField(choices, "family", "Model", Object.entries(FAMILY_NAMES), family)
      : labelled("Model", fixed, "For the other model, start a new run."),
    button("New run…", null, newRun),
  );
}

function runButtons(data, ui, trainAll) {
  const [disabled, done] = [isBusy(data), data.steps.every((step) => step.state === "done")];
  const isReady = data.curated > 0 || data.has_kinds;
  const anew = () =>
    ui.open({
      kind: "ask",
      title: `Train “${data.run}” anew?`,
      text: "All three steps begin again, with today's settings and set. The earlier models are kept, for Results.",
      action: "Train anew",
      event: { type: "restart", step: "step1" },
    });
  return h(
    "div.row.wrapping",
    null,
    !done &&
      button("Train and evaluate all three", null, trainAll, { kind: "primary", disabled: disabled || !isReady }),
    !done && !isReady && h("span.muted", null, "Step II needs pairs. ", link(ui, "pairs", {}, "Make pairs")),
    data.steps.some((step) => step.scores) &&
      link(ui, "results", { run: data.run }, "See the captions", { className: `button ${done ? "primary" : ""}` }),
    downloadButton(data, ui, disabled),
    data.has_begun && button("Train anew…", null, anew, { disabled: disabled || !isReady }),
  );
}

export const downloadButton = (data, ui, disabled = false) =>
  data.model &&
  button(`Download the ${data.model}`, null, () => ui.send({ type: "download", view: "train" }), { disabled });

function stepCard(step, data, ui, train, jobs) {
  const title = capitalised(step.title);
  const needs =
    step.step === "step2" && !data.curated && !data.has_kinds ? "pairs" : !step.can_train && "the step before";
  const small = (label, onclick, verb, off) =>
    button(label, null, onclick, { kind: "small", disabled: isBusy(data) || off, ariaLabel: `${verb} ${title}` });
  const label = { unfinished: "Go on", stale: "Train again" }[step.state] ?? "Train";
  return h(
    "section.box.stack.tight.step",
    { key: step.step },
    h(
      "div.row.wrapping",
      null,
      h("strong", null, title),
      h("span.muted.gap", null, PURPOSES[step.step.slice(0, 5)]),
      h(`span.badge.${step.state.split(" ")[0]}`, null, step.state),
      step.state === "done"
        ? small("Evaluate", () => ui.send({ type: "evaluate", step: step.step }), "Evaluate")
        : small(label, train, "Train", Boolean(needs)),
    ),
    jobs,
    needs && step.state === "not trained" && h("small.muted", null, `It needs ${needs} first.`),
    step.detail && h(step.state === "stale" ? "p.caution" : "small.muted", null, step.detail),
    step.scores && scoreLines(step.scores, ui),
    h(
      "div.curves",
      null,
      Object.entries(CURVES)
        .filter(([name]) => step.curves[name]?.length > 1 && step.curves[name].some(([, value]) => value))
        .map(([name, [title, key]]) =>
          curve(title, step.curves[name], key && step.kept && [step.kept.iteration, step.kept[key]]),
        ),
    ),
  );
}

function scoreLines({ split, f1, outside, inside, kinds }, ui) {
  const shown = (score) => h("strong", null, ` ${score?.toFixed(1) ?? "–"}`);
  const ofKind = ([name, { kept_photos: kept, recall, other_photos: others, false_mentions: wrong }]) =>
    h(
      "p.scores",
      null,
      h("strong", null, name),
      kept
        ? `: named in ${Math.round((recall * kept) / 100)} of ${counted(kept, "kept photo")}`
        : ": no kept photo to try it on",
      `; ${counted(wrong, "false mention")} in ${number(others)}`,
    );
  return [
    Object.entries(kinds).map(ofKind),
    (outside ?? inside ?? null) !== null &&
      h(
        "p.scores",
        null,
        `On the ${split === "val" ? "validation" : split} photos: `,
        term(ui, "F1"),
        shown(f1),
        " · ",
        term(ui, "CIDEr"),
        shown(outside),
        " with a novel object,",
        shown(inside),
        " without",
      ),
  ];
}

// The headline and the dot are those of the checkpoint that was `kept`, or else of the latest point.
function curve(title, points, kept) {
  const marked = kept || points.at(-1);
  const [steps, values] = [0, 1].map((axis) => [...points, marked].map((point) => point[axis]));
  const share = (value, all) =>
    Math.max(...all) > Math.min(...all) ? (value - Math.min(...all)) / (Math.max(...all) - Math.min(...all)) : 0.5;
  const placed = ([step, value]) => [4 + 192 * share(step, steps), 56 - 52 * share(value, values)];
  const [[cx, cy], [first, last]] = [placed(marked), [points[0], points.at(-1)]];
  const figure = (value) => value.toPrecision(3);
  return h(
    "figure.curve",
    null,
    h(
      "figcaption.row",
      null,
      h("small.muted.gap", null, title, kept && ", kept"),
      h("strong", null, figure(marked[1])),
    ),
    svg(
      "svg",
      { viewBox: "0 0 200 60", role: "img", "aria-label": title },
      svg("polyline", { points: points.map(placed).join(" ") }),
      svg("circle", { cx, cy, r: 2.5 }),
    ),
    h("small.muted", null, `From ${figure(first[1])}, iterations ${number(first[0])}–${number(last[0])}`),
  );
}
