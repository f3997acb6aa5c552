// The data, the pairs and the three steps, each with the button that starts its job.

import { h, svg } from "../shared/dom.js";
import { button, command, link, submit } from "../shared/elements.js";
import { folderField, form, labelled, menu, textField } from "../shared/forms.js";
import { term, WORDS } from "../shared/glossary.js";
import { isBusy, jobList } from "../shared/jobs.js";
import { capitalised, counted, number } from "../shared/text.js";

const STEP_NAMES = {
  step1: ["Step I", "learns to caption, from the captioned photos"],
  step2: ["Step II", "adds the pairs"],
  step3: ["Step III", "adds real photos of the novel objects"],
};
const PRESET_NAMES = [
  ["", "By the size of the data"],
  ["demo", "demo: minutes"],
  ["small", "small: for a CPU"],
  ["large", "large: for 20,000 photos or more"],
  ["paper", "paper: the paper's model, for a GPU"],
];
const FAMILY_NAMES = [
  ["vlm", "Pretrained: the best captions"],
  ["updown", "Up-Down: the paper's model"],
];
const RECIPE_NAMES = [
  ["", "As set"],
  ["clean", "clean: fitted and blended"],
  ["paper", "paper: plain rectangles"],
];
const CURVE_NAMES = {
  "validation/cider": "Validation CIDEr",
  "validation/f1": "Validation F1",
  "train/loss": "Training loss",
  "train/reward": "Reward",
};

export function trainPage(data, ui) {
  const part = (title, ...content) => h("section.box.stack", null, h("h2", null, title), content);
  return h(
    "div.train.sheet",
    null,
    h(
      "div",
      null,
      h("h1", null, "Make and train"),
      h("p.muted", null, "A job goes on when you close this tab, and so does one from a terminal."),
    ),
    jobList(data.jobs, ui),
    part("1. Data", data.data ? dataSummary(data.data, ui) : dataForm(data, ui)),
    data.data ? [part("2. Pairs", pairsForm(data, ui)), part("3. Training", trainingPart(data, ui))] : null,
  );
}

function dataSummary({ novel, paired, partial, val, test }, ui) {
  return [
    h(
      "p",
      null,
      `${counted(paired, "captioned photo")} to train on, ${number(partial)} with a novel object, ${number(val)} to validate and ${number(test)} to test.`,
    ),
    h("p", null, term(ui, "novel object", "Novel objects"), `: ${novel.join(", ") || "none yet"}.`),
  ];
}

function dataForm(data, ui) {
  if (!data.private)
    return [
      h("p", null, "Folders on the server cannot be chosen from another machine. On the server, run:"),
      command("synth init --coco DIR"),
    ];
  const { folder, novel = "", preset = "" } = ui.draft("train").values;
  return form(
    "stack",
    () => ui.send({ type: "init", folder, novel, preset }),
    folderField(
      ui,
      ui.draft("train"),
      "Folder with photos and captions, such as COCO, Flickr or an imagefolder",
      "",
      (folder) => ui.draft("train").set({ folder }),
    ),
    h(
      "div.fields",
      null,
      labelled(
        "Novel objects",
        textField(ui.draft("train"), "novel", "", { placeholder: data.paper_objects.join(", ") }),
        `${WORDS["novel object"]} Separate them by commas.`,
      ),
      labelled(
        "Size",
        menu("Size", PRESET_NAMES, preset, (preset) => ui.draft("train").set({ preset })),
      ),
      submit("Read the data", { disabled: isBusy(data) }),
    ),
  );
}

function pairsForm(data, ui) {
  const { total, curated, missing, k } = data.pairs;
  const generate = () =>
    ui.send({ type: "generate", k: ui.draft("train").values.k ?? "", recipe: ui.draft("train").values.recipe ?? "" });
  return [
    h(
      "p",
      null,
      total
        ? [
            `${counted(total, "pair")}, of which ${number(curated)} are `,
            term(ui, "curated"),
            ". ",
            link(ui, "inspect", {}, "Review them"),
          ]
        : `None yet. A pair is ${WORDS.pair.toLowerCase()}`,
    ),
    form(
      "fields",
      generate,
      labelled("K", textField(ui.draft("train"), "k", `${k}`, { inputMode: "numeric" }), WORDS.K),
      !total &&
        labelled(
          "Recipe",
          menu("Recipe", RECIPE_NAMES, ui.draft("train").values.recipe, (recipe) => ui.draft("train").set({ recipe })),
        ),
      submit("Generate", { disabled: isBusy(data), className: total ? "" : "primary" }),
      missing > 0 &&
        button(`Top up: replace ${number(missing)} flagged`, null, () => ui.send({ type: "top-up" }), {
          kind: "primary",
          disabled: isBusy(data),
        }),
    ),
  ];
}

function trainingPart(data, ui) {
  const family = data.has_begun ? null : (ui.draft("train").values.family ?? data.family);
  const train = (step) => () => ui.send({ type: "train", step, family });
  const [disabled, done] = [isBusy(data), data.steps.every((step) => step.state === "done")];
  const chooseRun = (run) => ui.send({ type: "go", to: { ...data.address, run } });
  const row = (step) => {
    const [title, purpose] = STEP_NAMES[step.step.slice(0, 5)];
    const state = step.state === "unfinished" && disabled ? "training" : step.state;
    return h(
      "div.stack.tight.step",
      null,
      h(
        "div.row.wrapping",
        null,
        h("strong", null, title, step.step.length > 5 && step.step !== "step3-sol2" ? ` (${step.step.slice(6)})` : ""),
        h("span.muted.gap", null, purpose),
        h(`span.badge.${state.split(" ")[0]}`, null, state),
        step.state === "done"
          ? button("Evaluate", null, () => ui.send({ type: "evaluate", step: step.step }), {
              kind: "small",
              disabled,
              ariaLabel: `Evaluate ${title}`,
            })
          : button(step.state === "unfinished" ? "Go on" : "Train", null, train(step.step), {
              kind: "small",
              disabled,
              ariaLabel: `Train ${title}`,
            }),
      ),
      step.detail && step.state !== "unfinished" && h("small.muted", null, `${capitalised(step.detail)}.`),
      step.scores && scoreLine(step.scores, ui),
      h(
        "div.curves",
        null,
        Object.keys(CURVE_NAMES)
          .filter((name) => step.curves[name])
          .map((name) => curve(CURVE_NAMES[name], step.curves[name])),
      ),
    );
  };
  return [
    h(
      "div.fields",
      null,
      data.runs.length > 1 && labelled("Run", menu("Run", data.runs, data.address.run ?? "default", chooseRun)),
      family &&
        labelled(
          "Model",
          menu("Model", FAMILY_NAMES, family, (family) => ui.draft("train").set({ family })),
        ),
      !done &&
        button("Train and evaluate all three", null, train("all"), {
          kind: "primary",
          disabled: disabled || !(data.pairs.curated || data.data.added.length),
        }),
      data.steps.some((step) => step.scores) &&
        link(ui, "results", {}, "See the captions", { className: `button ${done ? "primary" : ""}` }),
    ),
    data.steps.map(row),
  ];
}

function scoreLine({ f1, outside, inside }, ui) {
  const shown = (score) => h("strong", null, ` ${score?.toFixed(1) ?? "–"}`);
  return h(
    "p.scores",
    null,
    "On the test photos: ",
    term(ui, "F1"),
    shown(f1),
    " · ",
    term(ui, "CIDEr"),
    shown(outside),
    " with a novel object,",
    shown(inside),
    " without",
  );
}

function curve(title, points) {
  const [steps, values] = [points.map(([step]) => step), points.map(([, value]) => value)];
  const share = (value, all) =>
    Math.max(...all) > Math.min(...all) ? (value - Math.min(...all)) / (Math.max(...all) - Math.min(...all)) : 0.5;
  const placed = points.map(([step, value]) => [4 + 192 * share(step, steps), 56 - 52 * share(value, values)]);
  const [cx, cy] = placed.at(-1);
  const figure = (value) => value.toPrecision(3);
  return h(
    "figure.curve",
    null,
    h("figcaption.row", null, h("small.muted.gap.clipped", null, title), h("strong", null, figure(values.at(-1)))),
    svg(
      "svg",
      { viewBox: "0 0 200 60", role: "img", "aria-label": title },
      svg("polyline", { points: placed.join(" ") }),
      svg("circle", { cx, cy, r: 2.5 }),
    ),
    h(
      "small.muted",
      null,
      points.length > 1
        ? `From ${figure(values[0])}, iterations ${number(steps[0])}–${number(steps.at(-1))}`
        : `At iteration ${number(steps[0])}`,
    ),
  );
}
