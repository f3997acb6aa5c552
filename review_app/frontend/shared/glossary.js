// Our own words, explained where they appear.

import { h } from "./dom.js";
import { capitalised, spaced } from "./text.js";

export const WORDS = {
  pair: "A photo with a novel object pasted in, and its rewritten captions.",
  "novel object": "What the captioner is to learn, although no training caption names it.",
  host: "The captioned photo that the novel object is pasted into.",
  donor: "The crop of the novel object, cut from another photo.",
  candidate: "The similar object in the host, which the novel object replaces.",
  K: "How many pairs are made for each novel object.",
  "noise score": "A guess, from 0 to 1, at how likely the pair is to look or read wrong.",
  curated: "The pairs that step II trains on: by default, all that are not flagged.",
  rule: "A flag on a host, a donor or a word. It covers every pair that has it, and no more such pairs are made.",
  F1: "From 0 to 100: how often captions name a novel object when it is there, and only then.",
  CIDEr: "How close captions come to those that people wrote. About 100 is good.",
};

export const REASON_MEANINGS = {
  "wrong-context": "The novel object makes no sense in this scene or sentence, like a bus that grazes.",
  "bad-grammar": "A rewritten caption is not good English.",
  "bad-paste": "The pasted object is stretched, cut off, floating or of the wrong size.",
  "old-object-visible": "The replaced object still shows.",
  "wrong-box": "The donor's or the host's box holds something else.",
  other: "Something else is wrong with it.",
};

export function term(ui, word, label = word) {
  const onclick = () => ui.open({ kind: "words", title: capitalised(word), meanings: [[null, WORDS[word]]] });
  return h("button.term", { type: "button", title: WORDS[word], onclick }, label);
}

export const everyMeaning = () => ({
  kind: "words",
  title: "What the words mean",
  meanings: Object.entries({ ...REASON_MEANINGS, ...WORDS }).map(([word, text]) => [capitalised(spaced(word)), text]),
});
