/** How many of the ascending `values` are below `limit`. */
export function countBelow(values: ArrayLike<number>, limit: number): number {
  let low = 0;
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((values[middle] as number) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** How many of the ascending `values` are at most `limit`. */
export function countUpTo(values: ArrayLike<number>, limit: number): number {
  let low = 0;
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((values[middle] as number) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Reads at an index that the caller knows to be in bounds. */
export function at<T>(values: ArrayLike<T>, index: number): T {
  return values[index] as T;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}

export function range(start: number, stop: number): number[] {
  const numbers: number[] = [];
  for (let number = start; number < stop; number++) numbers.push(number);
  return numbers;
}
