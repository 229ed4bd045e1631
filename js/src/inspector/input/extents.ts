/** Where the items of a list lie, from measured heights where there are some and estimates elsewhere. */
export class Extents {
  private readonly measured = new Map<number, number>();
  private tops = [0];

  get count(): number {
    return this.tops.length - 1;
  }

  get total(): number {
    return this.topOf(this.count);
  }

  /** Takes effect with the next `layOut`. */
  measure(index: number, height: number): void {
    this.measured.set(index, height);
  }

  layOut(count: number, estimate: (index: number) => number): void {
    let top = 0;
    this.tops = [top];
    for (let index = 0; index < count; index++) {
      top += this.measured.get(index) ?? estimate(index);
      this.tops.push(top);
    }
  }

  topOf(index: number): number {
    return this.tops[Math.min(index, this.count)] ?? 0;
  }

  /** The item that covers `y`, or the nearest one. */
  indexAt(y: number): number {
    let [low, high] = [0, this.count - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.topOf(middle) <= y) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
