// A folder of captioned photos, and the objects that are held out of its captions.

import { h } from "../shared/dom.js";
import { button, command, explanation, link, sheet, submit } from "../shared/elements.js";
import { choiceField, folderField, form, labelled, textField } from "../shared/forms.js";
import { WORDS } from "../shared/glossary.js";
import { isBusy, jobsAt, jobsElsewhere } from "../shared/jobs.js";
import { counted, number } from "../shared/text.js";

const PRESET_NAMES = [
  ["demo", "demo: minutes"],
  ["small", "small: for a CPU"],
  ["large", "large: for 20,000 photos or more"],
  ["paper", "paper: the paper's model, for a GPU"],
];

export function dataPage(data, ui) {
  const { problem } = data;
  return sheet(
    "data",
    "Captioned data",
    "The paper's way: photos with captions, out of which some objects are held. Your files are only read.",
    jobsElsewhere(data, ui, "data"),
    problem && explanation(ui, "caution", { ...problem, buttons: problem.buttons.filter(({ to }) => !to) }),
    data.counts && summary(data, ui),
    h("section.box.stack", null, data.private || data.folder ? dataForm(data, ui) : remote(), jobsAt(data, ui, "data")),
  );
}

const remote = () => [
  h("p", null, "Folders on the server cannot be chosen from another machine. On the server, run:"),
  command("synth init --coco DIR"),
];

function summary({ counts, novel }, ui) {
  return h(
    "section.box.row.wrapping",
    null,
    h(
      "p.gap.summary",
      null,
      `${counted(counts.paired, "captioned photo")} to train on, ${number(counts.partial)} with a novel object, `,
      `${number(counts.val)} to validate and ${number(counts.test)} to test. `,
      novel.length ? `Held out: ${novel.join(", ")}.` : h("strong", null, "Now choose the novel objects below."),
    ),
    novel.length > 0 && link(ui, "pairs", {}, "Make pairs →", { className: "button primary" }),
  );
}

function dataForm(data, ui) {
  const draft = ui.draft("data");
  const values = { folder: data.folder ?? "", novel: data.novel?.join(", ") ?? "", preset: "", ...draft.values };
  const presets = [["", data.folder ? "As it is" : "By the size of the data"], ...PRESET_NAMES];
  const folderLabel = "Folder with photos and captions, such as COCO, Flickr or an imagefolder";
  const help = data.held ? "Separate them by commas." : "Left empty, you can choose from what the data holds.";
  return form(
    "stack",
    () => ui.send({ type: "read", ...values }),
    data.private && folderField(ui, draft, folderLabel, values.folder),
    labelled("Novel objects", textField(draft, "novel", values.novel), `${WORDS["novel object"]} ${help}`),
    data.held && offers(data, draft, values.novel),
    h(
      "div.fields",
      null,
      choiceField(draft, "preset", "Size", presets, ""),
      submit(data.folder ? "Read it with these choices" : "Read the data", {
        disabled: isBusy(data),
        className: data.novel?.length && values.novel === data.novel.join(", ") ? "" : "primary",
      }),
    ),
  );
}

function offers({ novel, held, papers }, draft, typed) {
  const chosen = typed
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  const choose = (names) => draft.set({ novel: names.join(", ") });
  const offer = ([name, share]) => {
    const on = chosen.includes(name);
    const label = [name, share && h("small.muted", null, share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`)];
    const toggle = () => choose(on ? chosen.filter((each) => each !== name) : [...chosen, name]);
    return button(label, null, toggle, { key: name, kind: "small", ariaPressed: `${on}` });
  };
  return h(
    "div.stack.tight.offers",
    null,
    h("small.muted", null, "The data holds these. Each takes that share of the captioned photos out of training."),
    h(
      "div.row.wrapping",
      null,
      papers && button("The paper's eight", null, () => choose(papers), { kind: "small" }),
      [...novel.map((name) => [name]), ...held].map(offer),
    ),
  );
}
