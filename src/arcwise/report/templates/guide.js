// The bar that shows where each label stands, and leads to its next step.
const ACTIONS = {
  mark: "Mark calls",
  teach: "Judge doubtful hits",
  search: "Search",
  measure: "Judge the sample",
  confirm: "Confirm presence",
  export: "Show the survey",
};

class Guide {
  steps = [];
  label = null;

  // `take(step)` begins one, and `isAt(step)` says whether it is already on the screen.
  constructor(take, isAt) {
    Object.assign(this, { take, isAt });
    for (const button of $$("#steps button"))
      button.onclick = () => this.current && this.take(this.as(button.dataset.step));
  }

  // The label that was chosen, or else the first that is not done.
  get current() {
    const chosen = this.steps.find(({ label }) => label === this.label);
    return chosen ?? this.steps.find(({ step }) => step !== "export") ?? this.steps[0];
  }

  as(step) {
    return step === this.current.step ? this.current : { label: this.current.label, step };
  }

  follow(label) {
    this.label = label;
    this.draw();
  }

  go() {
    if (this.current && !$("#go").hidden) this.take(this.current);
  }

  async refresh(revision) {
    if (revision !== this.revision) Object.assign(this, await get("steps"));
    this.draw();
  }

  draw() {
    const { current, steps } = this;
    if (!current) return;
    const chip = ({ label, step }) =>
      element(
        "button",
        { ariaPressed: label === current.label, onclick: () => this.follow(label) },
        element("b", {}, label),
        element("small", {}, step === "export" ? "done" : step),
      );
    const key = JSON.stringify([current.label, steps.map(({ label, step }) => [label, step])]);
    if (key !== this.drawn) $("#standing").replaceChildren(...steps.filter(({ label }) => label).map(chip));
    this.drawn = key;
    const reached = Object.keys(ACTIONS).indexOf(current.step);
    $$("#steps button").forEach((button, at) => {
      button.ariaCurrent = at === reached && "step";
      button.disabled = !current.label && at > 0;
    });
    $("#missed").disabled = current.step === "mark";
    $("#advice").textContent = $("#advice").title = current.advice;
    $("#go span").textContent = ACTIONS[current.step];
    $("#go").hidden = this.isAt(current);
  }
}
