// One editor for each kind of campaign. Each builds itself in `root`, and offers `key(event)` and `answer()`.
// Labels are kept by token index, never by character offset.

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function keyButton(key, text, action) {
  return make("button", { type: "button", className: "second", onclick: action }, make("kbd", {}, key), ` ${text}`);
}

// What the two token editors share: a row of tokens, and a cursor that is the keyboard focus.
class Tokens {
  constructor(root, item) {
    this.item = item;
    this.cells = item.tokens.map((_, index) =>
      make("button", { type: "button", className: "token", tabIndex: -1, onclick: () => this.tap(index) }));
    root.append(make("div", { className: "tokens" }, ...this.cells));
  }

  move(index) {
    this.at = Math.max(0, Math.min(this.cells.length - 1, index));
    this.cells.forEach((cell, n) => {
      cell.classList.toggle("current", n === this.at);
      cell.tabIndex = n === this.at ? 0 : -1;
    });
    this.draw();
    this.cells[this.at].focus();
  }

  key(event) {
    const places = { ArrowLeft: this.at - 1, ArrowRight: this.at + 1, Home: 0, End: Infinity };
    if (event.key in places) this.move(places[event.key]);
    return event.key in places;
  }
}

class Casing extends Tokens {
  constructor(root, item) {
    super(root, item);
    this.capitals = item.tokens.map(() => false);
    this.marks = item.tokens.map(() => "");
    this.preview = make("p", { className: "preview" });
    this.preview.setAttribute("aria-label", "The sentence so far");
    root.append(this.preview, make("div", { className: "row" },
      keyButton("C", "Capital", () => this.capital()),
      keyButton(",", "Comma", () => this.mark(",")),
      keyButton(".", "Full stop", () => this.mark(".")),
      keyButton("?", "Question", () => this.mark("?")),
      make("span", { className: "small quiet wide-only" }, "← and → move between words.")));
    this.move(0);
  }

  tap(index) { this.move(index); }

  capital() {
    this.capitals[this.at] = !this.capitals[this.at];
    this.move(this.at);
  }

  mark(mark) {
    this.marks[this.at] = this.marks[this.at] === mark ? "" : mark;
    this.move(this.at);
  }

  key(event) {
    if (["c", "C", "ArrowUp"].includes(event.key)) this.capital();
    else if (/^[,.;:?!]$/.test(event.key)) this.mark(event.key);
    else return super.key(event);
    return true;
  }

  draw() {
    const words = this.item.tokens.map((token, n) =>
      (this.capitals[n] ? token.replace(/\p{L}/u, (letter) => letter.toUpperCase()) : token) + this.marks[n]);
    words.forEach((word, n) => {
      this.cells[n].textContent = word;
      this.cells[n].classList.toggle("marked", this.capitals[n] || this.marks[n] !== "");
    });
    this.preview.textContent = words.join(" ").replace(/ (n't|'s|'re|'ve|'ll|'d|'m|[)%])/g, "$1").replace(/([($]) /g, "$1");
  }

  answer() {
    return { labels: this.marks.map((mark, n) => this.item.choices[this.capitals[n] + 2 * (mark !== "")]) };
  }
}

class Entities extends Tokens {
  constructor(root, item, types) {
    super(root, item);
    this.types = types;
    this.chosen = item.tokens.map((_, n) => (item.needs_choice.includes(n) ? null : "O"));
    this.begins = item.tokens.map(() => false);
    root.append(make("div", { className: "row" },
      ...types.map((type, n) => keyButton(n < 9 ? `${n + 1}` : "·", type, () => this.choose(type))),
      keyButton("0", "No name", () => this.choose("O")),
      keyButton("B", "Begins a new name", () => this.begin())));
    this.move(item.needs_choice[0] ?? 0);
  }

  tap(index) { this.move(index); }

  choose(type) {
    this.chosen[this.at] = type;
    const waiting = this.chosen.indexOf(null, this.at);
    this.move(waiting < 0 ? this.at : waiting);
  }

  begin() {
    this.begins[this.at] = !this.begins[this.at];
    this.move(this.at);
  }

  key(event) {
    if (["0", "o", "O"].includes(event.key)) this.choose("O");
    else if (/^[1-9]$/.test(event.key) && this.types[event.key - 1]) this.choose(this.types[event.key - 1]);
    else if (["b", "B"].includes(event.key)) this.begin();
    else return super.key(event);
    return true;
  }

  answer() {
    const tag = (type, n) => `${type === this.chosen[n - 1] && !this.begins[n] ? "I" : "B"}-${type}`;
    return { labels: this.chosen.map((type, n) => (type === null || type === "O" ? type : tag(type, n))) };
  }

  draw() {
    this.answer().labels.forEach((label, n) => {
      const caption = label === null ? "?" : label === "O" ? "" : label.replace("B-", "").replace("I-", "… ");
      this.cells[n].replaceChildren(this.item.tokens[n], make("small", {}, caption || "\u00a0"));
      this.cells[n].classList.toggle("marked", label !== null && label !== "O");
      this.cells[n].classList.toggle("waiting", label === null);
    });
  }
}

class Classes {
  constructor(root, item) {
    this.item = item;
    const parts = item.marked ? [item.marked[0], make("mark", {}, item.marked[1]), item.marked[2]] : [item.text];
    const text = make("p", { className: "document", tabIndex: 0 }, ...parts);
    root.append(text);
    if (item.marked) {
      const field = (caption) => {
        const input = make("input", { autocomplete: "off", autocapitalize: "none" });
        root.append(make("div", { className: "field" }, make("label", {}, caption, input)));
        return input;
      };
      this.typedLabel = field(`Type the label: ${item.choices.join(" or ")}`);
      this.typedWord = field("Type the marked word");
      this.typedLabel.focus({ preventScroll: true });
    } else {
      this.buttons = item.choices.map((name, n) => keyButton(n < 9 ? `${n + 1}` : "·", name, () => this.choose(n)));
      root.append(make("div", { className: "row" }, ...this.buttons));
      text.focus();
    }
  }

  choose(index) {
    this.chosen = this.item.choices[index];
    this.buttons.forEach((button, n) => button.setAttribute("aria-pressed", n === index));
  }

  key(event) {
    const chooses = this.buttons && /^[1-9]$/.test(event.key) && event.key <= this.buttons.length;
    if (chooses) this.choose(event.key - 1);
    return chooses;
  }

  answer() {
    return this.buttons ? { labels: this.chosen ?? "" } : { labels: this.typedLabel.value, word: this.typedWord.value };
  }
}

export const EDITORS = { casing: Casing, entities: Entities, classes: Classes };
