// Files to and from the user's own machine.

// One photo at a time, so that a bad one is named and the rest go on. Leaving the page ends it.
export async function upload(ui, files, limits) {
  if (ui.uploading) return;
  const { view } = ui.data.address;
  const send = (event) => ui.sendInTurn({ ...event, keepsFields: true });
  const problems = files.length > limits.photos ? [`That is more than ${limits.photos} photos. Drop fewer.`] : [];
  let taken = 0;
  for (const [place, file] of problems.length ? [] : files.entries()) {
    ui.uploading = `Uploading ${place + 1} of ${files.length}…`;
    ui.render();
    if (file.size > limits.megabytes * 1e6) {
      problems.push(`${file.name} is over ${limits.megabytes} MB, the limit for one photo.`);
      continue;
    }
    const bytes = await asBase64(file).catch(() => "");
    if (ui.data.address.view !== view) {
      problems.push(`The upload was stopped at ${file.name}.`);
      break;
    }
    const answer = await send({ type: "upload", file: file.name, bytes });
    answer.failed ? problems.push(answer.notices[0][1]) : taken++;
  }
  if (taken) await send({ type: "uploaded" });
  ui.uploading = null;
  const more = problems.length > 5 ? [`${problems.length - 5} more were left out.`] : [];
  ui.notices = [...[...problems.slice(0, 5), ...more].map((text) => ["failed", text]), ...(taken ? ui.notices : [])];
  ui.render();
}

function asBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = reject;
    reader.readAsDataURL(file);
  });
}

export function download({ file, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: file }).click();
  URL.revokeObjectURL(href);
}
