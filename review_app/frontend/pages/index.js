// Every page, and the way to it.

import { captionsPage, exportDialog } from "./captions.js";
import { confirmPage } from "./confirm.js";
import { dataPage } from "./data.js";
import { galleryPage } from "./gallery.js";
import { groupsPage } from "./groups.js";
import { inspectPage } from "./inspect.js";
import { kindsPage } from "./kinds.js";
import { messagePage } from "./message.js";
import { overviewPage } from "./overview.js";
import { pairsPage } from "./pairs.js";
import { resultsPage } from "./results.js";
import { startPage } from "./start.js";
import { cropDialog, teachPage } from "./teach.js";
import { trainPage } from "./train.js";

// By a payload's `page`. Each is a function of (data, ui) that returns an element.
export const PAGES = {
  message: messagePage,
  start: startPage,

  teach: teachPage,
  captions: captionsPage,
  confirm: confirmPage,

  kinds: kindsPage,
  data: dataPage,
  pairs: pairsPage,
  inspect: inspectPage,
  gallery: galleryPage,
  groups: groupsPage,
  overview: overviewPage,

  train: trainPage,
  results: resultsPage,
};

// The pages' own dialogs, by `kind`. Each is a function of (dialog, ui, data) that returns [title, ...content].
export const DIALOGS = { crop: cropDialog, export: exportDialog };

// The three jobs, each with the titles of its views. Those in `withSet` depend on the set of pairs.
export const NAVIGATION = [
  {
    title: "Names and captions",
    short: "Names",
    pages: { teach: "Teach", captions: "Captions", confirm: "Confirm names" },
  },
  {
    title: "Pairs and review",
    short: "Pairs",
    pages: {
      kinds: "Add a kind",
      data: "Captioned data",
      pairs: "Make pairs",
      inspect: "Inspect",
      gallery: "Gallery",
      groups: "Groups",
      audit: "Audit",
      overview: "Overview",
    },
    withSet: ["pairs", "inspect", "gallery", "groups", "audit", "overview"],
  },
  {
    title: "Training and results",
    short: "Training",
    pages: { train: "Train", results: "Results" },
    withSet: ["train"],
  },
];
