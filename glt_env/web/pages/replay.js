const game = JSON.parse(byId("data").textContent);
const { frames } = game;
const view = byId("view");
const slider = byId("slider");
const showBeliefs = byId("beliefs");
const searched = game.searchers.some(Boolean);
let at = 0;

const percent = (chance) => (chance > 0 && chance < 0.005 ? "<1%" : `${Math.round(chance * 100)}%`);
const tenths = (number) => (Math.round(number * 10) / 10).toFixed(1).replace("-", "\u2212");
const signed = (number) => (number >= 0.05 ? `+${tenths(number)}` : tenths(number));
const isVisible = (seat) => view.value === "all" || Number(view.value) === seat || seat >= game.agents.length;
const isMistake = (frame) => Boolean(frame.verdict?.mistake) && isVisible(frame.turn);
// A frame holds the beliefs of the player on turn, which are shown only in that player's view.
const beliefsIn = (frame) => (showBeliefs.checked && view.value === String(frame.turn) ? frame.beliefs : undefined);

// A card or a bid, above what the agents make of it.
function actionSlot(frame, card, onTurn) {
  const chance = make("div", "chance");
  if (onTurn && frame.chances && card in frame.chances) {
    chance.style.setProperty("--share", `${frame.chances[card] * 100}%`);
    chance.append(make("div", "bar"), percent(frame.chances[card]));
  }
  const dull = onTurn && !frame.legal.includes(card) ? "dull" : "";
  const face = isCard(card) ? cardFace(card, dull) : labelled(make("div", "card", ...callFace(card)), game.actions[card]);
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
  const cards = isVisible(seat.index) ? seat.cards : seat.face_up;
  const backs = Array.from({ length: seat.cards.length - cards.length + seat.hidden }, () =>
    make("div", "slot", cardBack(), make("div", "chance")),
  );
  const choosing = seat.index === frame.mover && frame.phase !== "bid" && isVisible(frame.turn);
  return make("div", "hand", ...cards.map((card) => actionSlot(frame, card, choosing)), ...backs);
}

function played(trick, seat) {
  const place = trick ? trick.plays.findIndex(([player]) => player === seat.index) : -1;
  return make("div", "played", ...(place < 0 ? [make("div", "card gap")] : playedCard(trick, place)));
}

function seatPanel(frame, seat) {
  const side = frame.sides.find(({ seats }) => seats.includes(seat.index));
  const who = make(
    "div",
    "who",
    make("div", "name", seat.name),
    make("div", "facts", [`total ${seat.total}`, seat.role].filter(Boolean).join(" · ")),
    make("div", "facts", ...worded([seat.tally, seat.remark, side.remark].filter(Boolean).join(", "))),
    pile(seat),
    ...(isVisible(seat.index) ? passes(seat) : []),
  );
  const classes = seat.index === frame.turn ? "seat on-turn" : "seat";
  const bidding = frame.phase === "bid" && seat.index === frame.turn && isVisible(seat.index);
  const bids = bidding ? make("div", "bids", ...frame.legal.map((bid) => actionSlot(frame, bid, true))) : "";
  return make("div", classes, who, hand(frame, seat), played(frame.tricks.at(-1), seat), bids);
}

function choice(frame) {
  if (frame.card === undefined || !isVisible(frame.turn)) return "";
  const next = `Next ${isCard(frame.card) ? "card" : "call"}: ${game.labels[frame.card]}.`;
  if (frame.legal.length === 1) return `${next} It is the only legal one.`;
  if (!frame.chances) return next;
  return `${next} The policy ${game.policies[frame.turn]} gives it ${percent(frame.chances[frame.card])}.`;
}

function verdict(frame) {
  if (!frame.values || !isVisible(frame.turn)) return "";
  if (!frame.verdict) return "Search finds no better move.";
  const { better, loss, error, mistake } = frame.verdict;
  if (frame.cost) return make("strong", "", ...worded(`This gives away ${frame.cost}. ${game.labels[better]} gains ${tenths(loss)} points.`));
  const gain = `${game.labels[better]} gains ${tenths(loss)} \u00b1 ${tenths(error)} points`;
  return mistake ? make("strong", "", ...worded(`Mistake: ${gain}.`)) : make("span", "", ...worded(`No clear mistake: ${gain}.`));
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
  const sight = game.peeks ? " This judge sees all the cards, which the player did not." : "";
  return searcher ? `The signed figure under a card is the margin that ${searcher} expects for the hand.${sight}` : "";
}

function mistakeMarks() {
  return frames.flatMap((frame, index) => {
    if (!isMistake(frame)) return [];
    const mark = make("span", "");
    mark.style.left = `${(100 * index) / (frames.length - 1)}%`;
    mark.title = `${frame.progress}: ${frame.cost ?? `${tenths(frame.verdict.loss)} points`}`;
    mark.addEventListener("click", () => show(index));
    return [mark];
  });
}

function costliest() {
  const worst = frames.filter(isMistake).sort((a, b) => b.verdict.loss - a.verdict.loss).slice(0, 3);
  const buttons = worst.map((frame) => {
    const button = make("button", "", ...worded(`${game.actions[frame.card]} lost ${tenths(frame.verdict.loss)}`));
    button.title = frame.progress;
    button.addEventListener("click", () => show(frames.indexOf(frame)));
    return button;
  });
  if (!searched) return [];
  // Nothing is claimed about a seat whose moves were not searched.
  const judged = frames[0].seats.filter(({ index }) => game.searchers[index] && isVisible(index)).map(({ name }) => name);
  if (!judged.length) return ["This player's moves were not searched."];
  const whose = judged.length < game.players ? ` (${judged.join(", ")})` : "";
  return worst.length ? [`Costliest moves${whose}:`, ...buttons] : [`The search found no clear mistake${whose}.`];
}

function show(index) {
  at = Math.max(0, Math.min(frames.length - 1, index));
  const frame = frames[at];
  fill({
    progress: [frame.progress, ...suitKey(frame)],
    trump: trumpSign(frame),
    "trick-heading": [frame.tricks.at(-1)?.outcome ? "Last trick" : "Trick"],
    seats: frame.seats.map((seat) => seatPanel(frame, seat)),
    ...boardContents(frame.board),
    calls: auction(frame),
    news: worded(frame.news),
    status: [frame.status],
    choice: worded(choice(frame)),
    verdict: [verdict(frame)],
    legend: [legend(frame)],
    marks: mistakeMarks(),
    costliest: costliest(),
  });
  slider.value = at;
  slider.setAttribute("aria-valuetext", frame.progress);
  for (const button of document.querySelectorAll("nav button")) {
    button.setAttribute("aria-disabled", destination(button.dataset.unit, Number(button.dataset.way)) === at);
  }
}

// Whether a step by that unit stops at a frame.
const STOPS = {
  move: () => true,
  trick: (frame, previous) => frame.hand !== previous.hand || frame.tricksDone !== previous.tricksDone || frame.phase !== previous.phase,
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
fill({ rules: [rulesList()] });
document.querySelector("main").classList.toggle("with-calls", frames.some(({ calls }) => calls.length));
game.agents.forEach((agent, player) => {
  byId("agents").append(make("li", "", agent));
  view.append(new Option(frames[0].seats.find((seat) => seat.index === player).name, player));
});
byId("seats").classList.toggle("long-hands", frames[0].seats[0].cards.length > 9);
byId("seats").classList.toggle("many", frames[0].seats.length > 3);
document.body.classList.toggle("searched", searched);
for (const id of ["beliefs-switch", "mistake-buttons", "search-keys"]) byId(id).hidden = !searched;
byId("side").hidden = !frames[0].board;
slider.max = frames.length - 1;
showLinkedMove();
