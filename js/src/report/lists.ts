/** An item that must be there: the index's lists run in step. */
export function at<T>(list: ArrayLike<T>, index: number): T {
  return list[index] as T;
}

/** How many items of a rising list are below `value`. */
export function countBelow(sorted: ArrayLike<number>, value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (at(sorted, middle) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function range(start: number, stop: number): number[] {
  const numbers: number[] = [];
  for (let number = start; number < stop; number++) numbers.push(number);
  return numbers;
}
