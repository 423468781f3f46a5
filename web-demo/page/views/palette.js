// The colours that tie what is drawn on the picture to its row in the list below.

const PALETTE = [
  [45, 212, 191],
  [251, 146, 60],
  [244, 114, 182],
  [250, 204, 21],
  [96, 165, 250],
  [163, 230, 53],
  [192, 132, 252],
  [248, 113, 113],
];

/** @param {number} place */
export const rgbOf = (place) => PALETTE[place % PALETTE.length];

/** @param {number} place */
export const colourOf = (place) => `rgb(${rgbOf(place).join(" ")})`;

/**
 * Gives a region's place in the palette. It goes by class and not by size, or two regions would swap colours as they
 * move in video.
 * @param {number} index
 * @param {{ index: number }[]} regions
 */
export const placeOf = (index, regions) => regions.filter((region) => region.index < index).length;
