// The brain that maps are drawn on: a grid, surfaces or both.

async function openScene({ volume: grid, meshes, z, halves, peaks }) {
  const lookup = await unpackRunningSum(z.lookup);
  const halvesLookup = halves && (await unpackRunningSum(halves.lookup));
  const volume = grid && (await openVolume(grid));
  const surfaces = await openSurfaces(meshes, 320);
  const smallSurfaces = await openSurfaces(meshes, 100);
  const peakOf = (index) => volume?.voxelOf(peaks[index]);
  return {
    volume,
    surfaces,
    peakOf,
    stack: surfaces.length || volume.shape[2] === 1 ? [] : volume.stack(130, lookup, -1),
    z: (index) => openMap(z.maps[index], lookup),
    halves: (index) =>
      Promise.all(halves ? halves.maps[index].map((map) => openMap(map, halvesLookup)) : []),
    views: (voxel, pixels) => (surfaces.length ? surfaces : volume.through(voxel, pixels)),
    smallViews: (index) => (surfaces.length ? smallSurfaces : volume.through(peakOf(index), 100)),
  };
}

// One at a time, after the page is up, and only the pictures are kept.
async function drawThumbnails(scene) {
  for (const index of range(components.length)) {
    const map = await scene.z(index);
    paintRow(find(`thumbnail-${index}`), scene.smallViews(index), map, palette(map));
  }
}
