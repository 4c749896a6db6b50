// Three planes through a t map on the template. Everything is placed in millimetres, so a map's storage order
// cannot swap left and right. viewer.py packs the volumes.
"use strict";

const LOW = [-80, -112, -72], SIZE = [160, 192, 160], PIXELS_PER_MM = 2;
const OUTSIDE = 0, INSIDE = 1, SURVIVING = 3;
// The axes that run across, up and through each canvas.
const PLANES = [[1, 2, 0], [0, 2, 1], [0, 1, 2]];
// Which of those three a key moves along, and which way.
const KEYS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowDown: [1, -1], ArrowUp: [1, 1], PageDown: [2, -1], PageUp: [2, 1] };

async function unpack(text) {
  const deflated = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  const bytes = new Uint8Array(await new Response(deflated.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
  const values = new Int16Array(bytes.length / 2);
  for (let i = 0; i < values.length; i++) values[i] = (i ? values[i - 1] : 0) + bytes[i] + 256 * bytes[values.length + i];
  return values;
}

const moved = (matrix, [a, b, c]) => [0, 1, 2].map((i) => matrix[i][0] * a + matrix[i][1] * b + matrix[i][2] * c + matrix[i][3]);
const nearest = (volume, mm) => moved(volume.toVoxel, mm).map(Math.round);
const signed = (text) => text.replace("-", "−");

// A voxel's place in the volume's values, or -1 beyond its edge.
function place({ shape }, [i, j, k]) {
  return i < 0 || j < 0 || k < 0 || i >= shape[0] || j >= shape[1] || k >= shape[2] ? -1 : (i * shape[1] + j) * shape[2] + k;
}

function grey(template, mm) {
  const [x, y, z] = moved(template.toVoxel, mm), i = Math.floor(x), j = Math.floor(y), k = Math.floor(z);
  let sum = 0;
  for (let corner = 0; corner < 8; corner++) {
    const a = corner & 1, b = (corner >> 1) & 1, c = corner >> 2;
    const weight = (a ? x - i : i + 1 - x) * (b ? y - j : j + 1 - y) * (c ? z - k : k + 1 - z);
    if (weight) sum += weight * (template.values[place(template, [i + a, j + b, k + c])] ?? 0);
  }
  return (225 * sum) / template.white;
}

// Red to yellow for positive t, and blue to cyan for negative.
const colour = (t, share) => (t > 0 ? [215 + 40 * share, 40 + 200 * share, 30] : [30, 80 + 160 * share, 215 + 40 * share]);

async function show(root, template) {
  const map = JSON.parse(root.querySelector("script").textContent);
  [map.values, map.ranks] = await Promise.all([unpack(map.values), unpack(map.ranks)]);
  const canvases = root.querySelectorAll("canvas"), fields = root.querySelectorAll("input");
  const shown = root.querySelector(".shown"), jump = root.querySelector(".jump");
  const top = map.values.reduce((most, value) => Math.max(most, Math.abs(value) / map.steps), map.threshold + 1);
  const voxelMm = [0, 1, 2].map((axis) => Math.max(...map.toMm[axis].slice(0, 3).map(Math.abs)));
  let cursor;

  function drawPlane(canvas, [across, up, through], least, bottom) {
    const [width, height] = [SIZE[across], SIZE[up]], image = new ImageData(width, height), mm = [...cursor];
    for (let row = 0; row < height; row++) {
      for (let column = 0; column < width; column++) {
        [mm[across], mm[up]] = [LOW[across] + column + 0.5, LOW[up] + height - row - 0.5];
        const at = place(map, nearest(map, mm)), t = map.values[at] / map.steps, under = grey(template, mm);
        // Without a threshold, weak voxels fade so that the anatomy shows through.
        const cover = !(map.ranks[at] >= least) ? 0 : least > INSIDE ? 1 : Math.min(1, Math.abs(t) / map.threshold);
        const over = cover ? colour(t, Math.max(0, Math.abs(t) - bottom) / (top - bottom)) : [0, 0, 0];
        image.data.set([...over.map((part) => cover * part + (1 - cover) * under), 255], 4 * (row * width + column));
      }
    }
    const slice = new OffscreenCanvas(width, height);
    slice.getContext("2d").putImageData(image, 0, 0);
    [canvas.width, canvas.height] = [width * PIXELS_PER_MM, height * PIXELS_PER_MM];
    const pen = canvas.getContext("2d");
    pen.drawImage(slice, 0, 0, canvas.width, canvas.height);
    const x = (cursor[across] - LOW[across]) * PIXELS_PER_MM, y = canvas.height - (cursor[up] - LOW[up]) * PIXELS_PER_MM;
    // The cross-hair leaves a gap, so that it hides nothing at the cursor.
    pen.fillStyle = "#fffb";
    for (const box of [[0, y, x - 8, 1], [x + 8, y, canvas.width, 1], [x, 0, 1, y - 8], [x, y + 8, 1, canvas.height]]) pen.fillRect(...box);
    pen.fillStyle = "#fff";
    pen.font = "16px sans-serif";
    pen.fillText(across ? "P" : "L", 6, 20);
    pen.fillText(across ? "A" : "R", canvas.width - 18, 20);
    pen.fillText(`${"xyz"[through]} = ${signed(fields[through].value)}`, 6, canvas.height - 8);
  }

  function moveTo(mm) {
    const within = mm.map((value, axis) => Math.min(Math.max(value, LOW[axis]), LOW[axis] + SIZE[axis]));
    const voxel = nearest(map, within), at = place(map, voxel), rank = map.ranks[at] ?? OUTSIDE;
    const least = Number(shown.value), bottom = least > INSIDE ? map.threshold : 0;
    cursor = moved(map.toMm, voxel);
    fields.forEach((field, axis) => (field.value = Number(cursor[axis].toFixed(1))));
    const value = `t(${map.df}) = ${signed((map.values[at] / map.steps).toFixed(2))}`;
    root.querySelector("output").textContent =
      rank === OUTSIDE ? "outside the mask" : rank === SURVIVING ? `${value}, in a surviving cluster` : value;
    root.querySelectorAll(".scale span").forEach((end, i) => (end.textContent = signed([-top, -bottom, bottom, top][i].toFixed(2)).replace("−0.00", "0.00")));
    canvases.forEach((canvas, i) => drawPlane(canvas, PLANES[i], least, bottom));
    jump.value = map.clusters.findIndex(({ at }) => place(map, nearest(map, at)) === place(map, voxel));
  }

  canvases.forEach((canvas, i) => {
    const [across, up] = PLANES[i];
    const follow = (event) => {
      if (event.buttons !== 1) return;
      const box = canvas.getBoundingClientRect(), mm = [...cursor];
      mm[across] = LOW[across] + (SIZE[across] * (event.clientX - box.left)) / box.width;
      mm[up] = LOW[up] + (SIZE[up] * (box.bottom - event.clientY)) / box.height;
      moveTo(mm);
    };
    canvas.onpointerdown = canvas.onpointermove = follow;
    canvas.onkeydown = (event) => {
      if (!(event.key in KEYS)) return;
      const axis = PLANES[i][KEYS[event.key][0]];
      event.preventDefault();
      moveTo(cursor.with(axis, cursor[axis] + KEYS[event.key][1] * voxelMm[axis]));
    };
  });
  fields.forEach((field, axis) => (field.onchange = () => moveTo(cursor.with(axis, Number(field.value)))));
  root.querySelectorAll(".scale i").forEach((bar, i) => {
    bar.style.background = `linear-gradient(to ${i ? "right" : "left"}, rgb(${colour(i, 0)}), rgb(${colour(i, 1)}))`;
  });
  shown.onchange = () => moveTo(cursor);
  jump.onchange = () => moveTo(map.clusters[jump.value]?.at ?? cursor);
  moveTo(map.start);
}

(async () => {
  const template = JSON.parse(document.getElementById("template").textContent);
  template.values = await unpack(template.values);
  for (const root of document.querySelectorAll(".viewer")) await show(root, template);
})();
