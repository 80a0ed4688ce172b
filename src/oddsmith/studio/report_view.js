const actions = { export: true, source: false, compiled: false, editor: false };

function coloursByAmount(part) {
  if (part === null || typeof part !== "object") return false;
  const colour = part.encoding?.color ?? part.encoding?.fill;
  const inner = [part.spec, part.layer, part.concat, part.hconcat, part.vconcat].flat();
  return colour?.type === "quantitative" || inner.some(coloursByAmount);
}

export default {
  template: "<div></div>",
  props: { body: String },
  watch: { body: "draw" },
  mounted() {
    this.charts = [];
    this.draw();
  },
  unmounted() {
    this.charts.forEach((chart) => chart.finalize());
  },
  methods: {
    async draw() {
      const body = this.body;
      const next = document.createElement("div");
      next.innerHTML = body;
      const charts = [];
      for (const holder of next.querySelectorAll(".chart")) {
        if (body !== this.body) break;
        const spec = fittedChart(JSON.parse(holder.dataset.spec), this.$el.clientWidth || innerWidth);
        holder.classList.toggle("heat-map", coloursByAmount(spec));
        delete holder.dataset.spec;
        charts.push(await vegaEmbed(holder, spec, { renderer: "svg", actions }));
      }
      const isCurrent = body === this.body;
      (isCurrent ? this.charts : charts).forEach((chart) => chart.finalize());
      if (isCurrent) {
        this.charts = charts;
        this.$el.replaceChildren(next);
      }
    },
  },
};
