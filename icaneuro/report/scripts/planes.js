// Pictures of a grid's planes. Its axes run to the right, the front and the top (see scene.py).

const PLANES = [
  { name: "sagittal", across: 1, up: 2, through: 0, letters: { left: "P", right: "A" } },
  { name: "coronal", across: 0, up: 2, through: 1, letters: { left: "L", right: "R" } },
  { name: "axial", across: 0, up: 1, through: 2, letters: { left: "L", right: "R" } },
];
const STACK_SLICES = 12;

async function openVolume({ shape, affine, voxel_mm, zoom, background }) {
  const shades = await unpack(background);
  const stridesOf = (lengths) => [1, lengths[0], lengths[0] * lengths[1]];
  const strides = stridesOf(shape);
  const fineShape = shape.map((length, axis) => length * zoom[axis]);
  const fineStrides = stridesOf(fineShape);
  const extent = shape.map((length, axis) => length * voxel_mm[axis]);

  // For each pixel along an axis: its voxel, and the two background samples that it lies between.
  function ruler(axis, pixels, reversed) {
    return range(pixels).map((pixel) => {
      const fraction = ((reversed ? pixels - 1 - pixel : pixel) + 0.5) / pixels;
      const last = fineShape[axis] - 1;
      const fine = clamp(fraction * fineShape[axis] - 0.5, 0, last);
      return {
        site: Math.floor(fraction * shape[axis]) * strides[axis],
        before: Math.floor(fine) * fineStrides[axis],
        after: Math.ceil(fine) * fineStrides[axis],
        weight: fine % 1,
      };
    });
  }

  function picture(plane, slice, pixels) {
    const { across, up, through } = plane;
    const size = (axis) => Math.max(1, Math.round((pixels * extent[axis]) / largest(extent)));
    const [columns, rows] = [ruler(across, size(across), false), ruler(up, size(up), true)];
    const drawn = blankPicture(columns.length, rows.length);
    const offset = Math.floor((slice + 0.5) * zoom[through]) * fineStrides[through];
    const along = (start, { before, after, weight }) =>
      shades[offset + start + before] * (1 - weight) + shades[offset + start + after] * weight;
    let pixel = 0;
    for (const row of rows) {
      for (const column of columns) {
        drawn.sites[pixel] = slice * strides[through] + row.site + column.site;
        drawn.grey[pixel++] =
          along(row.before, column) * (1 - row.weight) + along(row.after, column) * row.weight;
      }
    }
    return { ...drawn, plane, letters: plane.letters };
  }

  // Axial slices, evenly spread over those in which some site's value is above `empty`.
  function stack(pixels, values, empty) {
    const inSlice = (slice) => values.subarray(slice * strides[2], (slice + 1) * strides[2]);
    const filled = range(shape[2]).filter((slice) => inSlice(slice).some((value) => value > empty));
    const count = Math.min(STACK_SLICES, filled.length);
    const slices = range(count).map(
      (step) => filled[Math.floor(((step + 0.5) * filled.length) / count)],
    );
    return slices.map((slice) => ({ ...picture(PLANES[2], slice, pixels), slice }));
  }

  // A plane that is one voxel thick, as two are for a single slice, has nothing to show.
  const planes = PLANES.filter(({ across, up }) => shape[across] > 1 && shape[up] > 1);
  const millimetres = (voxel) =>
    affine
      .slice(0, 3)
      .map((row) => row[0] * voxel[0] + row[1] * voxel[1] + row[2] * voxel[2] + row[3]);
  return {
    shape,
    millimetres,
    siteOf: (voxel) => voxel[0] + voxel[1] * strides[1] + voxel[2] * strides[2],
    voxelOf: (site) => range(3).map((axis) => Math.floor(site / strides[axis]) % shape[axis]),
    through: (voxel, pixels) => planes.map((plane) => picture(plane, voxel[plane.through], pixels)),
    stack,
  };
}
