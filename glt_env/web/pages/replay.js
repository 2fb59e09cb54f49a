"use strict";

// Python has played the game and sent a frame for each position, so no rule is known here.
const byId = (id) => document.getElementById(id);
const game = JSON.parse(byId("game").textContent);
const { frames } = game;
const view = byId("view");
const slider = byId("slider");
const showBeliefs = byId("beliefs");
const searched = game.searchers.some(Boolean);
let at = 0;

// Strings become text nodes, so that nothing from a record is ever read as markup.
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children);
  return element;
}

function inSuit(element, suit) {
  element.style.setProperty("--suit", game.suits[suit].colour);
  return element;
}

function labelled(element, label) {
  element.setAttribute("role", "img");
  element.setAttribute("aria-label", label);
  element.title = label;
  return element;
}

const shape = (suit) => `${game.suits[suit].shape}\ufe0e`; // never as an emoji
const suitName = (suit) => `${shape(suit)} ${game.suits[suit].name}`;
const percent = (chance) => (chance > 0 && chance < 0.005 ? "<1%" : `${Math.round(chance * 100)}%`);
const tenths = (number) => (Math.round(number * 10) / 10).toFixed(1).replace("-", "\u2212");
const signed = (number) => (number >= 0.05 ? `+${tenths(number)}` : tenths(number));
const isVisible = (seat) => view.value === "all" || Number(view.value) === seat || seat >= game.agents.length;
const isMistake = (frame) => Boolean(frame.verdict?.mistake) && isVisible(frame.turn);
// A frame holds the beliefs of the player on turn, which are shown only in that player's view.
const beliefsIn = (frame) => (showBeliefs.checked && view.value === String(frame.turn) ? frame.beliefs : undefined);

function cardFace(card, classes = "") {
  const { name, rank, suit } = game.cards[card];
  const face = make("div", `card ${classes}`, make("span", "", rank), make("span", "", shape(suit)));
  return labelled(inSuit(face, suit), name);
}

function handSlot(frame, card, onTurn) {
  const chance = make("div", "chance");
  if (onTurn && frame.chances && card in frame.chances) {
    chance.style.setProperty("--share", `${frame.chances[card] * 100}%`);
    chance.append(make("div", "bar"), percent(frame.chances[card]));
  }
  const face = cardFace(card, onTurn && !frame.legal.includes(card) ? "dull" : "");
  const slot = make("div", "slot", face, chance);
  if (onTurn) {
    if (frame.values && card in frame.values) chance.append(make("div", "value", signed(frame.values[card])));
    slot.classList.toggle("chosen", card === frame.card);
    slot.classList.toggle("mistake", card === frame.card && isMistake(frame));
    slot.classList.toggle("better", card === frame.verdict?.better && isMistake(frame));
  }
  return slot;
}

// Every card that a player may hold, the fainter the less likely.
function believedHand(chances) {
  const slots = Object.entries(chances).map(([card, chance]) => {
    const slot = make("div", "belief", cardFace(card), percent(chance));
    slot.style.setProperty("--chance", chance);
    return slot;
  });
  return make("div", "hand believed", ...slots);
}

function hand(frame, seat) {
  const believed = beliefsIn(frame)?.seats[seat.index];
  if (believed) return believedHand(believed);
  const cards = isVisible(seat.index) ? seat.cards : [];
  const backs = Array.from({ length: seat.cards.length - cards.length + seat.hidden }, () =>
    make("div", "slot", labelled(make("div", "card back"), "face down"), make("div", "chance")),
  );
  return make("div", "hand", ...cards.map((card) => handSlot(frame, card, seat.index === frame.turn)), ...backs);
}

function played(trick, seat) {
  const place = trick ? trick.plays.findIndex(([player]) => player === seat.index) : -1;
  if (place < 0) return make("div", "played", make("div", "card gap"));
  const face = cardFace(trick.plays[place][1], trick.best_seat === seat.index ? "best" : trick.outcome ? "dull" : "");
  return make("div", "played", face, place === 0 ? make("span", "led", "led") : "");
}

function pileChip(number, suit) {
  const chip = inSuit(make("span", "chip", `${shape(suit)}${number}`), suit);
  return number ? labelled(chip, `${game.pileLabel} ${number} ${game.suits[suit].name}`) : "";
}

function seatPanel(frame, seat) {
  const who = make(
    "div",
    "who",
    make("div", "name", seat.name),
    make("div", "facts", [`total ${seat.total}`, seat.role].filter(Boolean).join(" · ")),
    make("div", "pile", ...seat.pile.map(pileChip)),
  );
  const classes = seat.index === frame.turn ? "seat on-turn" : "seat";
  return make("div", classes, who, hand(frame, seat), played(frame.trick, seat));
}

function boardRow(row, suit) {
  const places = [...row.cards, ...row.gaps].sort((a, b) => a - b);
  const gap = (card) => labelled(cardFace(card, "gap"), `no ${game.cards[card].name} yet`);
  return make(
    "div",
    row.closed ? "row closed" : "row",
    make("p", "", make("strong", "", suitName(suit)), make("span", "note", row.note)),
    make("div", "cards", ...places.map((card) => (row.gaps.includes(card) ? gap(card) : cardFace(card)))),
  );
}

function choice(frame) {
  if (frame.card === undefined || !isVisible(frame.turn)) return "";
  const next = `Next card: ${game.cards[frame.card].name}.`;
  if (frame.legal.length === 1) return `${next} It is the only legal one.`;
  if (!frame.chances) return next;
  return `${next} The policy ${game.policies[frame.turn]} gives it ${percent(frame.chances[frame.card])}.`;
}

function verdict(frame) {
  if (!frame.values || !isVisible(frame.turn)) return "";
  if (!frame.verdict) return "Search finds no better card.";
  const { better, loss, error, mistake } = frame.verdict;
  const gain = `${game.cards[better].name} gains ${tenths(loss)} \u00b1 ${tenths(error)} points`;
  return mistake ? make("strong", "", `Mistake: ${gain}.`) : `No clear mistake: ${gain}.`;
}

function legend(frame) {
  if (!searched || frame.card === undefined) return "";
  const beliefs = beliefsIn(frame);
  if (beliefs) {
    const models = new Set(Object.keys(beliefs.seats).map((seat) => game.policies[seat] ?? "a random player"));
    const method = beliefs.exact ? "Every possible deal was weighed." : "Estimated from sampled deals.";
    return `Under each unseen card is the chance that this player holds it, if they play much like
      ${[...models].join(" or ")}. ${method}`;
  }
  if (showBeliefs.checked) return "Beliefs are shown in one player's view, on that player's turns.";
  const searcher = game.searchers[frame.turn];
  return searcher ? `The signed figure under a card is the margin that ${searcher} expects for the hand.` : "";
}

function mistakeMarks() {
  return frames.flatMap((frame, index) => {
    if (!isMistake(frame)) return [];
    const mark = make("span", "");
    mark.style.left = `${(100 * index) / (frames.length - 1)}%`;
    mark.title = `${frame.progress}: ${tenths(frame.verdict.loss)} points`;
    mark.addEventListener("click", () => show(index));
    return [mark];
  });
}

function show(index) {
  at = Math.max(0, Math.min(frames.length - 1, index));
  const frame = frames[at];
  const trump = frame.trump === null ? [] : ["Trump ", inSuit(make("span", "chip", suitName(frame.trump)), frame.trump)];
  const contents = {
    progress: [frame.progress],
    trump,
    "trick-heading": [frame.trick?.outcome ? "Last trick" : "Trick"],
    seats: frame.seats.map((seat) => seatPanel(frame, seat)),
    "board-title": [frame.board.title],
    "board-note": [frame.board.note],
    board: frame.board.rows.map(boardRow),
    news: [frame.news],
    status: [frame.status],
    choice: [choice(frame)],
    verdict: [verdict(frame)],
    legend: [legend(frame)],
    marks: mistakeMarks(),
  };
  for (const [id, children] of Object.entries(contents)) byId(id).replaceChildren(...children);
  slider.value = at;
  slider.setAttribute("aria-valuetext", frame.progress);
  for (const button of document.querySelectorAll("nav button")) {
    button.setAttribute("aria-disabled", destination(button.dataset.unit, Number(button.dataset.way)) === at);
  }
}

// Whether a step by that unit stops at a frame.
const STOPS = {
  move: () => true,
  trick: (frame, previous) => frame.hand !== previous.hand || frame.tricks !== previous.tricks,
  hand: (frame, previous) => frame.hand !== previous.hand,
};

function destination(unit, way) {
  let index = at + way;
  if (unit === "mistake") {
    while (frames[index] && !isMistake(frames[index])) index += way;
    return frames[index] ? index : at;
  }
  while (index > 0 && index < frames.length && !STOPS[unit](frames[index], frames[index - 1])) index += way;
  return Math.max(0, Math.min(frames.length - 1, index));
}

const step = (unit, way) => show(destination(unit, way));

// Beliefs belong to one player, so turning them on while all hands show moves to the view of the player on turn.
function beliefsChanged() {
  const { turn } = frames[at];
  if (showBeliefs.checked && view.value === "all" && turn !== null) view.value = turn;
  show(at);
}

// An address that ends in #move=12 opens at that index into the record's moves.
function showLinkedMove() {
  const move = Number(location.hash.match(/^#move=(\d+)$/)?.[1] ?? 0);
  show(frames.findIndex((frame) => frame.move === move));
}

function nextView() {
  view.selectedIndex = (view.selectedIndex + 1) % view.length;
  show(at);
}

const KEYS = {
  ArrowLeft: () => step("move", -1),
  ArrowRight: () => step("move", 1),
  ArrowUp: () => step("trick", -1),
  ArrowDown: () => step("trick", 1),
  PageUp: () => step("hand", -1),
  PageDown: () => step("hand", 1),
  Home: () => show(0),
  End: () => show(frames.length - 1),
  v: nextView,
  n: () => step("mistake", 1),
  p: () => step("mistake", -1),
  b: () => searched && showBeliefs.click(),
};

document.addEventListener("keydown", (event) => {
  const movesInMenu = event.target === view && ["ArrowUp", "ArrowDown"].includes(event.key);
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!action || movesInMenu || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
});
for (const button of document.querySelectorAll("nav button")) {
  button.addEventListener("click", () => step(button.dataset.unit, Number(button.dataset.way)));
}
slider.addEventListener("input", () => show(Number(slider.value)));
view.addEventListener("change", () => show(at));
showBeliefs.addEventListener("change", beliefsChanged);
window.addEventListener("hashchange", showLinkedMove);

document.title = `${game.title}: ${game.agents.join(", ")}`;
byId("title").textContent = game.title;
byId("rules").textContent = game.rules;
game.agents.forEach((agent, player) => {
  byId("agents").append(make("li", "", agent));
  view.append(new Option(frames[0].seats.find((seat) => seat.index === player).name, player));
});
byId("seats").classList.toggle("long-hands", frames[0].seats[0].cards.length > 9);
byId("seats").classList.toggle("many", frames[0].seats.length > 3);
document.body.classList.toggle("searched", searched);
for (const id of ["beliefs-switch", "mistake-buttons", "search-keys"]) byId(id).hidden = !searched;
slider.max = frames.length - 1;
showLinkedMove();
