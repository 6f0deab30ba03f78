/** Keeps the newest `limit` of any number of items, offered in any order. Of two with one time, the later is newer. */
export class Newest<Item> {
  private kept: { item: Item; at: number }[] = [];
  private tooOld = -Infinity;

  constructor(private readonly limit: number) {}

  offer(item: Item, at: number): void {
    if (at < this.tooOld) return;
    this.kept.push({ item, at });
    // Trimming in batches keeps the cost of sorting per item small.
    if (this.kept.length >= this.limit * 2 + 64) this.trim();
  }

  /** Oldest first. */
  inOrder(): Item[] {
    this.trim();
    return this.kept.map(({ item }) => item);
  }

  private trim(): void {
    this.kept = this.kept.sort((a, b) => a.at - b.at).slice(-this.limit);
    if (this.kept.length === this.limit) this.tooOld = this.kept[0]?.at ?? this.tooOld;
  }
}
