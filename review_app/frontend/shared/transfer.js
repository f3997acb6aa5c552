// Files to and from the user's own machine. Each photo is [its path within what was dropped, the file].

const PROBLEMS_SHOWN = 5;

export const chosenFiles = (input) => [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);

// The browser gives a drop's items only while its event lasts, so all are taken before anything is awaited.
export async function droppedFiles({ items }) {
  const taken = [...items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = taken.map(([entry, file]) => (entry?.isDirectory ? filesIn(entry) : file ? [[file.name, file]] : []));
  return (await Promise.all(found)).flat();
}

async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  const path = entry.fullPath.slice(1);
  // A file that the browser cannot open goes on as an empty one, which is refused by name.
  if (entry.isFile) return [[path, await new Promise((done) => entry.file(done, () => done(new Blob())))]];
  const [reader, entries] = [entry.createReader(), []];
  const more = () => new Promise((done) => reader.readEntries(done, () => done([])));
  for (let batch = await more(); batch.length; batch = await more()) entries.push(...batch);
  entries.sort((one, other) => one.name.localeCompare(other.name));
  return (await Promise.all(entries.map(filesIn))).flat();
}

// One drop after another, and one photo at a time, so that a bad one is named and the rest go on, on whatever page.
export class Uploads {
  queue = Promise.resolve();
  counts = new Map(); // by zone: [sent, all]

  constructor(ui) {
    this.ui = ui;
  }

  get isBusy() {
    return this.counts.size > 0;
  }

  progress(view, place) {
    const [sent, all] = this.counts.get(`${view}/${place}`) ?? [];
    return all && `Uploading ${sent + 1} of ${all}…`;
  }

  add(view, place, files, limits) {
    // A folder may hold anything. A file that was picked by itself is meant as a photo, and gets an answer.
    const isPhoto = (path) => !path.includes("/.") && limits.suffixes.some((end) => path.toLowerCase().endsWith(end));
    const photos = files.filter(([path]) => !path.includes("/") || isPhoto(path));
    if (!photos.length) return this.report([{ text: "There is no photo in what you gave." }]);
    if (photos.length > limits.photos)
      return this.report([{ text: `That is more than ${limits.photos} photos. Drop fewer.` }]);
    this.count(`${view}/${place}`, 0, photos.length);
    this.queue = this.queue.then(() => this.send(view, place, photos, limits));
  }

  count(zone, moreSent, moreInAll) {
    const [sent, all] = this.counts.get(zone) ?? [0, 0];
    if (sent + moreSent < all + moreInAll) this.counts.set(zone, [sent + moreSent, all + moreInAll]);
    else this.counts.delete(zone);
    this.ui.render();
  }

  async send(view, place, photos, limits) {
    const problems = [];
    for (const [number, [file, body]] of photos.entries()) {
      const problem =
        body.size > limits.megabytes * 1e6
          ? { text: `${file} is over ${limits.megabytes} MB, the limit for one photo.` }
          : await fetch(`uploads/${view}?${new URLSearchParams({ place, file })}`, { method: "PUT", body })
              .then((response) => response.json())
              .catch(() => ({ text: `${file} did not arrive. Drop it again.` }));
      if (problem) problems.push(problem);
      if (number === photos.length - 1 && problems.length < photos.length)
        await this.ui.sendInTurn({ type: "uploaded", view, place });
      this.count(`${view}/${place}`, 1, 0);
    }
    this.report(problems);
  }

  report(problems) {
    const more = problems.length - PROBLEMS_SHOWN;
    const shown = [
      ...problems.slice(0, PROBLEMS_SHOWN),
      ...(more > 0 ? [{ text: `${more} more were left out.` }] : []),
    ];
    this.ui.notify(...shown.map((problem) => ({ kind: "failed", ...problem })));
  }
}

export const download = (href) => Object.assign(document.createElement("a"), { href, download: "" }).click();
