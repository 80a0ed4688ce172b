const MARGIN = { left: 58, right: 20, top: 12, bottom: 38 };
const PIXELS_TO_START = 3; // So that a drag straight up leaves x exactly as it was.
const KEYS = { ArrowLeft: ["x", -1], ArrowRight: ["x", 1], ArrowDown: ["y", -1], ArrowUp: ["y", 1] };

const tidy = (value) => Number(value.toPrecision(12));
const warp = (axis, value) => (axis.isLog ? Math.log(Math.max(value, axis.low / 1e3)) : value);
const shareOf = (axis, value) =>
  (warp(axis, value) - warp(axis, axis.low)) / (warp(axis, axis.high) - warp(axis, axis.low));
const valueAt = (axis, share) =>
  axis.isLog ? axis.low * (axis.high / axis.low) ** share : axis.low + (axis.high - axis.low) * share;

export default {
  template: `
    <div>
      <div class="plot" ref="plot">
        <svg v-if="shown && width" :width="width" :height="height" @dblclick="addAt">
          <g v-for="[at, text] in frame.y.ticks" :transform="'translate(0,' + top(at) + ')'">
            <line class="rule" :x1="box.left" :x2="box.right" />
            <text :x="box.left - 10" dy="4" text-anchor="end">{{ text }}</text>
          </g>
          <text v-for="[at, text] in frame.x.ticks" :x="left(at)" :y="box.bottom + 18"
            text-anchor="middle">{{ text }}</text>
          <text class="name" :x="box.left" :y="height - 3">{{ frame.x.title }}</text>
          <text :x="box.right" :y="height - 3" text-anchor="end">{{ legend }}</text>
          <text class="name" text-anchor="middle"
            :transform="'translate(11,' + (box.top + box.bottom) / 2 + ') rotate(-90)'">{{ frame.y.title }}</text>
          <svg :y="box.top - 6" :height="box.bottom - box.top + 12">
            <g :transform="'translate(0,' + (6 - box.top) + ')'">
              <rect class="bar" v-for="[from, to, count] in shown.bars" :x="left(from)"
                :width="Math.max(left(to) - left(from) - 1, 1)" :y="box.bottom - barHeight(count)"
                :height="barHeight(count)"><title>{{ count }} {{ count === 1 ? "item" : "items" }}</title></rect>
              <polyline class="saved" v-if="isEdited" :points="path(shown.savedLine)" />
              <polyline class="curve" :points="path(shown.line)" />
              <circle class="item" v-for="[x, y, name] in shown.dots" :cx="left(x)" :cy="top(y)"
                r="3"><title>{{ name }}</title></circle>
            </g>
          </svg>
          <circle class="point" v-for="(point, index) in points" :key="index" r="7"
            :class="{ chosen: index === chosen }" :cx="left(point.x)" :cy="top(point.y)" tabindex="0"
            role="button" :aria-label="'Point ' + (index + 1) + ', at ' + point.x + ' and ' + point.y"
            @focus="chosen = index" @pointerdown="grab($event, index)" @pointermove="drag"
            @lostpointercapture="held = null" @keydown="press($event, index)" @dblclick.stop />
        </svg>
      </div>
      <div class="economy-bar foot">
        <template v-if="points.length">
          <template v-if="points[chosen]">
            <label v-for="axis in ['x', 'y']">{{ axis }}
              <input type="text" inputmode="decimal" :disabled="!!points[chosen][axis + 'Name']"
                :value="points[chosen][axis + 'Name'] ?? points[chosen][axis]" @change="type($event, axis)">
            </label>
            <span class="caveat" role="alert">{{ complaint }}</span>
          </template>
          <span v-else class="quiet">Drag a point, or pick one and use the arrow keys.</span>
          <q-space />
          <q-btn flat dense no-caps color="primary" icon="add" label="Add point"
            :disable="points.length >= mostPoints" @click="addInGap" />
          <q-btn flat dense no-caps color="primary" icon="remove" label="Remove point"
            :disable="!points[chosen] || points.length <= 2" @click="remove" />
        </template>
        <slot v-else />
      </div>
    </div>`,
  props: { picture: String, mostPoints: Number },
  emits: ["moved"],
  data: () => ({ points: [], chosen: null, held: null, moves: 0, width: 0, height: 0, complaint: "" }),
  computed: {
    shown() {
      return this.picture ? JSON.parse(this.picture) : null;
    },
    frame() {
      return this.held?.frame ?? this.shown; // The axes stand still under a drag.
    },
    box() {
      const { left, right, top, bottom } = MARGIN;
      return { left, top, right: this.width - right, bottom: this.height - bottom };
    },
    isEdited() {
      return String(this.shown.line) !== String(this.shown.savedLine);
    },
    legend() {
      const parts = ["bars: how many items"];
      if (this.isEdited) parts.push("dashes: as saved");
      return parts.join(" · ");
    },
  },
  watch: {
    shown: {
      immediate: true,
      handler(now, before) {
        if (!now) return;
        const isOther = now.place !== before?.place;
        if (isOther) [this.chosen, this.held, this.moves] = [null, null, now.lastMove];
        // An answer to an earlier move would pull the point back from under the hand.
        if (now.lastMove >= this.moves) this.points = now.points.map((point) => ({ ...point }));
      },
    },
    chosen() {
      this.complaint = "";
    },
  },
  mounted() {
    this.observer = new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [contentRect.width, contentRect.height];
    });
    this.observer.observe(this.$refs.plot);
  },
  unmounted() {
    this.observer.disconnect();
  },
  methods: {
    left(x) {
      return this.box.left + shareOf(this.frame.x, x) * (this.box.right - this.box.left);
    },
    top(y) {
      return this.box.bottom - shareOf(this.frame.y, y) * (this.box.bottom - this.box.top);
    },
    path(line) {
      return line.map(([x, y]) => `${this.left(x)},${this.top(y)}`).join(" ");
    },
    barHeight(count) {
      const most = Math.max(3, ...this.shown.bars.map((bar) => bar[2]));
      return Math.max((0.8 * (this.box.bottom - this.box.top) * count) / most, 2);
    },
    stepAt(name, value) {
      const axis = this.frame[name];
      const size = axis.isLog ? value / 10 : (axis.high - axis.low) / 50;
      return this.shown.snap ?? 10 ** Math.floor(Math.log10(size));
    },
    snapped(name, share) {
      const value = valueAt(this.frame[name], Math.min(Math.max(share, 0), 1));
      const step = this.stepAt(name, value);
      return tidy(Math.round(value / step) * step);
    },
    fits(index, x) {
      const [before, after] = [this.points[index - 1], this.points[index + 1]];
      return (!before || before.x < x) && (!after || x < after.x);
    },
    move(index, wanted) {
      const point = this.points[index];
      const x = point.xName || !this.fits(index, wanted.x) ? point.x : wanted.x;
      const y = point.yName ? point.y : wanted.y;
      if (x === point.x && y === point.y) return;
      Object.assign(point, { x, y });
      this.tell();
    },
    tell() {
      this.complaint = "";
      const points = this.points.map((point) => ({ ...point }));
      this.$emit("moved", { place: this.shown.place, number: ++this.moves, points });
    },
    grab(event, index) {
      event.target.setPointerCapture(event.pointerId);
      this.chosen = index;
      this.held = { index, frame: this.shown, start: { ...this.points[index] }, at: [event.x, event.y] };
    },
    drag(event) {
      if (!this.held) return;
      const { index, start, at } = this.held;
      const along = (name, pixels, length) =>
        Math.abs(pixels) < PIXELS_TO_START
          ? start[name]
          : this.snapped(name, shareOf(this.frame[name], start[name]) + pixels / length);
      this.move(index, {
        x: along("x", event.x - at[0], this.box.right - this.box.left),
        y: along("y", at[1] - event.y, this.box.bottom - this.box.top),
      });
    },
    press(event, index) {
      if (event.key === "Delete" || event.key === "Backspace") return this.remove();
      if (!(event.key in KEYS)) return;
      event.preventDefault();
      const [name, sign] = KEYS[event.key];
      const [point, axis] = [this.points[index], this.frame[name]];
      const value = tidy(point[name] + sign * this.stepAt(name, point[name]) * (event.shiftKey ? 10 : 1));
      const kept = axis.isLog && value <= 0 ? point[name] : Math.min(Math.max(value, axis.low), axis.high);
      this.move(index, { ...point, [name]: this.shown.snap || axis.isLog ? kept : value });
    },
    type(event, name) {
      const [point, text] = [this.points[this.chosen], event.target.value.trim()];
      const value = text ? Number(text) : NaN;
      if (!Number.isFinite(value)) this.complaint = "Type a number such as 0.5.";
      else if (name === "x" && !this.fits(this.chosen, value)) this.complaint = "Keep x between its neighbours.";
      else this.move(this.chosen, { ...point, [name]: value });
      event.target.value = point[name];
    },
    insert(x, y) {
      if (this.points.some((point) => point.x === x) || this.points.length >= this.mostPoints) return;
      this.chosen = this.points.filter((point) => point.x < x).length;
      this.points.splice(this.chosen, 0, { x, y, xName: null, yName: null });
      this.tell();
      this.focusChosen();
    },
    addAt(event) {
      if (!this.points.length) return;
      const [plot, box] = [this.$refs.plot.getBoundingClientRect(), this.box];
      this.insert(
        this.snapped("x", (event.x - plot.x - box.left) / (box.right - box.left)),
        this.snapped("y", (box.bottom - event.y + plot.y) / (box.bottom - box.top)),
      );
    },
    addInGap() {
      const shares = this.points.map((point) => shareOf(this.frame.x, point.x));
      const gaps = shares.slice(1).map((share, index) => share - shares[index]);
      const widest = gaps.indexOf(Math.max(...gaps));
      const x = this.snapped("x", shares[widest] + gaps[widest] / 2);
      const after = Math.max(this.shown.line.findIndex(([at]) => at >= x), 1);
      const [[x0, y0], [x1, y1]] = this.shown.line.slice(after - 1);
      this.insert(x, Number((y0 + ((y1 - y0) * (x - x0)) / (x1 - x0)).toPrecision(3)));
    },
    remove() {
      if (this.points.length <= 2) return;
      this.points.splice(this.chosen, 1);
      this.chosen = Math.min(this.chosen, this.points.length - 1);
      this.tell();
      this.focusChosen();
    },
    async focusChosen() {
      await this.$nextTick();
      this.$el.querySelector(".point.chosen")?.focus();
    },
  },
};
