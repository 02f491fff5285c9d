// Lines up two versions of a method.

/** With more pairs of lines than this, the versions are shown as wholly different. */
const CELLS_MAX = 4000000;

/**
 * For each pair of positions, how many lines the rests have in common.
 * @param {string[]} before
 * @param {string[]} after
 */
function commonLengths(before, after) {
	const width = after.length + 1;
	const lengths = new Uint16Array((before.length + 1) * width);
	for (let i = before.length - 1; i >= 0; i--) {
		for (let j = after.length - 1; j >= 0; j--) {
			lengths[i * width + j] = before[i] === after[j]
				? lengths[(i + 1) * width + j + 1] + 1
				: Math.max(lengths[(i + 1) * width + j], lengths[i * width + j + 1]);
		}
	}
	return (/** @type {number} */ i, /** @type {number} */ j) => lengths[i * width + j];
}

/** @returns {{order: (number | null)[], changed: Set<number>}} */
function emptySide() {
	return { order: [], changed: new Set() };
}

/**
 * Each side's lines by index, with null for a gap. Indentation is no difference.
 * @param {string[]} oldLines
 * @param {string[]} newLines
 */
export function alignLines(oldLines, newLines) {
	const before = oldLines.map((line) => line.trim());
	const after = newLines.map((line) => line.trim());
	// The closing braces belong together, whatever other brace would match sooner.
	if (before.length > 0 && before.at(-1) === after.at(-1)) {
		before[before.length - 1] = after[after.length - 1] = "\n";
	}
	const common = before.length * after.length <= CELLS_MAX ? commonLengths(before, after) : () => 0;
	const [left, right] = [emptySide(), emptySide()];
	const levelSides = () => {
		while (left.order.length !== right.order.length) {
			(left.order.length < right.order.length ? left : right).order.push(null);
		}
	};
	for (let i = 0, j = 0; i < before.length || j < after.length;) {
		if (i < before.length && before[i] === after[j]) {
			levelSides();
			left.order.push(i++);
			right.order.push(j++);
		} else if (j === after.length || (i < before.length && common(i + 1, j) >= common(i, j + 1))) {
			left.changed.add(i);
			left.order.push(i++);
		} else {
			right.changed.add(j);
			right.order.push(j++);
		}
	}
	levelSides();
	return { left, right };
}
