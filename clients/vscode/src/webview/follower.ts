/** Keeps a growing box at its end, from when the user scrolls to the end until they scroll up by any amount. */
export class Follower {
  following = true;
  private top = 0;

  constructor(private readonly box: HTMLElement) {
    box.addEventListener("scroll", () => this.look());
    // A smooth scroll starts by less than a pixel, and the next draw would end it.
    const onWheel = ({ deltaY }: WheelEvent) => {
      if (deltaY < 0 && box.scrollTop > 0) this.following = false;
      if (deltaY > 0 && this.atEnd) this.following = true;
    };
    box.addEventListener("wheel", onWheel, { passive: true });
  }

  /** Call it before a change too, as a scroll event comes only with the next frame. */
  look(): void {
    const top = this.box.scrollTop;
    if (top < this.top && !this.atEnd) this.following = false;
    if (top > this.top && this.atEnd) this.following = true;
    this.top = top;
  }

  follow(): void {
    if (this.following) this.box.scrollTop = this.box.scrollHeight;
    this.top = this.box.scrollTop;
  }

  private get atEnd(): boolean {
    return this.box.scrollHeight - this.box.scrollTop - this.box.clientHeight < 2;
  }
}
