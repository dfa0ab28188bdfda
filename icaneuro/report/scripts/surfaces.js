// Pictures of each hemisphere from the outside and the inside, drawn once for all components.

async function openSurfaces(meshes, pixels) {
  const views = [];
  for (const mesh of meshes) {
    const shape = {
      first: mesh.first_site,
      points: await unpack(mesh.points, Int16Array),
      faces: await unpack(mesh.faces, Int32Array),
      shade: await unpack(mesh.shade),
    };
    for (const from of [-1, 1]) {
      const aspect = from < 0 === (mesh.side === "L") ? "lateral" : "medial";
      views.push({
        ...viewOf(shape, from, pixels),
        letters: { caption: `${mesh.side} ${aspect}` },
      });
    }
  }
  return views;
}

// `from` is -1 to look from the subject's left, and 1 from the right.
function viewOf({ first, points, faces, shade }, from, pixels) {
  const [x, y, z] = range(3).map((axis) =>
    Float32Array.from(points.filter((_, index) => index % 3 === axis)),
  );
  const [back, front, bottom, top] = [smallest(y), largest(y), smallest(z), largest(z)];
  const scale = (0.94 * pixels) / Math.max(front - back, top - bottom);
  const picture = blankPicture(pixels, Math.ceil((top - bottom) * scale + 0.2 * pixels));
  const u = y.map((value) => pixels / 2 + from * (value - (back + front) / 2) * scale);
  const v = z.map((value) => 0.06 * pixels + (top - value) * scale);
  const nearest = new Float32Array(picture.sites.length).fill(-Infinity);

  function triangle(a, b, c) {
    const area = (u[b] - u[a]) * (v[c] - v[a]) - (u[c] - u[a]) * (v[b] - v[a]);
    if (area === 0) return;
    for (
      let row = Math.ceil(Math.min(v[a], v[b], v[c]));
      row <= Math.max(v[a], v[b], v[c]);
      row++
    ) {
      for (
        let column = Math.ceil(Math.min(u[a], u[b], u[c]));
        column <= Math.max(u[a], u[b], u[c]);
        column++
      ) {
        const ofA = ((u[b] - column) * (v[c] - row) - (u[c] - column) * (v[b] - row)) / area;
        const ofB = ((u[c] - column) * (v[a] - row) - (u[a] - column) * (v[c] - row)) / area;
        const ofC = 1 - ofA - ofB;
        const pixel = row * pixels + column;
        const height = from * (ofA * x[a] + ofB * x[b] + ofC * x[c]);
        if (Math.min(ofA, ofB, ofC) < -1e-6 || height <= nearest[pixel]) continue;
        nearest[pixel] = height;
        picture.sites[pixel] = first + (ofA > Math.max(ofB, ofC) ? a : ofB > ofC ? b : c);
        picture.grey[pixel] = ofA * shade[a] + ofB * shade[b] + ofC * shade[c];
      }
    }
  }

  for (let corner = 0; corner < faces.length; corner += 3)
    triangle(faces[corner], faces[corner + 1], faces[corner + 2]);
  return picture;
}
