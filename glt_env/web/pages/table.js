const offer = JSON.parse(byId("data").textContent);
let state = {}; // the server's latest reply
let game; // its table
let shown; // the frame on the screen
let busy = false; // a request or the others' moves are under way, and clicks do nothing
let advice = null;
let level = null; // the first half of a bid such as 3NT
let nextHand = null; // what to call when the player has read a hand's scores

// What this tab keeps over a reload: its `game`, the cards `picked` at a `turn`, the hands' scores `read`, and the `form`.
const kept = JSON.parse(sessionStorage.kept ?? "{}");
const keep = (changes) => (sessionStorage.kept = JSON.stringify(Object.assign(kept, changes)));
const picked = () => (kept.turn === state.at && kept.picked) || [];

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const pause = (beats) => sleep(beats * byId("pace").value);
const notify = (text) => (byId("notice").textContent = text);
const handOf = (frame) => frame.scores.length - (frame.turn === null);
const myTurn = () => !busy && !state.over && shown.turn === game.you;
const hasEnded = () => state.over && !busy;

function button(classes, action, ...children) {
  const element = make("button", classes, ...children);
  // The second click of a double click would land on whatever has taken the first one's place.
  element.addEventListener("click", (event) => event.detail < 2 && action());
  return element;
}

// Sending a request twice is safe, since it names the game and the move that it was meant for.
async function ask(name, details = {}) {
  const body = JSON.stringify({ id: kept.game, at: state.at, ...details });
  for (let lost = false; ; await sleep(500)) {
    const response = await fetch(`api/${name}`, { method: "POST", headers: { "Content-Type": "application/json" }, body }).catch(() => null);
    if (!response || [502, 504].includes(response.status)) {
      lost = true;
      notify("The connection is lost. Trying again\u2026");
    } else if (response.status !== 423) {
      if (lost) notify("");
      const reply = await response.json().catch(() => ({ error: "The server could not do that. Its log has the cause." }));
      if (response.ok) return reply;
      throw Object.assign(new Error(reply.error), reply, { status: response.status });
    }
  }
}

// Do one thing at a time. If the server refuses it, say why, and show the game as the server has it.
async function attempt(task) {
  if (busy) return;
  busy = true;
  notify("");
  if (!byId("play").hidden) draw(shown);
  try {
    await task();
  } catch (error) {
    notify(error.message);
    if (error.finishUrl) fill({ thanks: [finishLink(error.finishUrl)] });
    if (error.status === 409 || !byId("play").hidden) await ask("state").then(follow).catch((again) => notify(again.message));
  }
  busy = false;
  if (!byId("play").hidden) draw(shown);
}

function remember(id) {
  if (id !== kept.game) keep({ game: id, picked: [], read: 0 });
  if (!offer.study) localStorage.game = id;
}

// Show a reply's moves one by one, and the agents' after them, which are fetched meanwhile.
async function follow(reply) {
  if (!reply.id) return (state = {}), showStart();
  if (reply.id !== state.id) shown = null;
  remember(reply.id);
  [game, advice, level] = [reply.game, null, null];
  [byId("start").hidden, byId("play").hidden] = [true, false];
  while (reply) {
    state = reply;
    const next = reply.waiting ? ask("advance") : null;
    for (const frame of reply.frames) await animate(frame);
    reply = await next;
  }
  if (state.finishUrl) setTimeout(() => state.finishUrl && location.assign(state.finishUrl), 8000);
}

async function animate(frame) {
  const isPause = frame.turn === null && !frame.sides.some((side) => side.won);
  if (isPause && frame.scores.length <= kept.read) return;
  const isNewHand = !shown || handOf(frame) !== handOf(shown);
  const seen = isNewHand ? 0 : shown.tricks.flatMap((trick) => trick.plays).length;
  // A seat that the rules play can add several cards to one frame.
  const steps = frame.tricks.flatMap((trick) =>
    trick.plays.map((_, place) => (place + 1 < trick.plays.length ? { trump: trick.trump, plays: trick.plays.slice(0, place + 1) } : trick)),
  );
  const isBid = !isNewHand && shown.phase === "bid" && frame.news !== shown.news;
  for (const trick of shown ? steps.slice(seen) : []) {
    draw(trick === steps.at(-1) ? frame : { ...frame, turn: undefined, trump: trick.trump, news: trick.outcome ?? "", status: "" }, trick, true);
    if (trick !== steps.at(-1) || frame.turn !== game.you) await pause(trick.outcome ? 3 : 1);
  }
  draw(frame);
  if (isBid && frame.turn !== game.you) await pause(1);
  if (isPause) {
    await new Promise((resolve) => {
      nextHand = resolve;
      draw(frame);
    });
    nextHand = null;
    keep({ read: frame.scores.length });
  }
}

// Where the seats are, clockwise from the player's own, and the direction of each from the middle of the table.
const PLACES = {
  2: { south: [0, 1], north: [0, -1] },
  3: { south: [0, 1], west: [-1, -0.5], east: [1, -0.5] },
  4: { south: [0, 1], west: [-1, 0], north: [0, -1], east: [1, 0] },
  5: { south: [0, 1], west: [-1, 0.5], northwest: [-0.65, -1], northeast: [0.65, -1], east: [1, 0.5] },
};

function fromMySeat(frame) {
  const first = frame.seats.findIndex((seat) => seat.index === game.you);
  return [...frame.seats.slice(first), ...frame.seats.slice(0, first)];
}

function placed(element, frame, index) {
  const [name, [x, y]] = Object.entries(PLACES[frame.seats.length])[fromMySeat(frame).findIndex((seat) => seat.index === index)];
  element.style.cssText = `--x: ${x}; --y: ${y}`;
  element.classList.add(name);
  return element;
}

const isPlayer = (seat) => seat.index < game.players;
const playersSides = (frame) => frame.sides.filter((side) => side.seats[0] < game.players);

function seatPlate(frame, seat) {
  const backs = Array.from({ length: seat.hidden }, () => make("div", "", make("div", "card back")));
  const total = isPlayer(seat) && frame.sides.length >= game.players && `total\u00a0${seat.total}`;
  return make(
    "div",
    `seat ${seat.index === frame.turn ? "on-turn" : ""}`,
    make("div", "name", seat.name),
    make("div", "facts", [game.agents[seat.index], seat.role, total].filter(Boolean).join(" \u00b7 ")),
    make("div", "line", ...(isPlayer(seat) && (seat.index === game.you || !seat.hidden) ? [] : seat.cards.map((card) => cardFace(card)))),
    labelled(make("div", "fan", ...backs), `${seat.hidden} cards face down`),
    make("div", "tally", ...worded([seat.tally, seat.remark].filter(Boolean).join(", "))),
    pile(seat),
    ...passes(seat),
  );
}

const teamPlate = (side) => make("p", "", make("strong", "", `${side.name}: ${side.total}`), ...worded(side.remark && ` \u00b7 ${side.remark}`));

// Every hand so far, with one column for each side.
function scoreSheet(frame) {
  const sides = playersSides(frame);
  const cells = (tag, text) => sides.map((side, place) => make(tag, side.won ? "winner" : "", text(side, place)));
  return make(
    "table",
    "sheet",
    tableRow("", make("th", ""), ...cells("th", (side) => side.name)),
    ...frame.scores.map((scores, hand) => tableRow("", make("th", "", `Hand ${hand + 1}`), ...cells("td", (_, place) => scores[place]))),
    tableRow("totals", make("th", "", "Total"), ...cells("td", (side) => side.total)),
  );
}

// Why the hand scored what it did and, at the end, who won.
function result(frame) {
  const headings = ["", frame.contract || (nextHand ? "This hand" : "Last hand"), "Score", "Total"].map((text) => make("th", "", ...worded(text)));
  const rows = playersSides(frame).map((side) => tableRow("", make("th", "", side.name), make("td", "", ...worded(side.reason)), side.score, side.total));
  const reasons = make("table", "reasons", tableRow("", ...headings), ...rows);
  return nextHand ? [reasons] : [make("h3", "", frame.status), frame.scores.length > 1 ? scoreSheet(frame) : "", reasons];
}

// A card or a call. One that is not allowed can still be pressed, to learn why.
function actionButton(frame, action, face, tag = "") {
  const [isLegal, why] = [myTurn() && frame.legal.includes(action), myTurn() && frame.why[action]];
  const isAdvised = advice?.actions.includes(action);
  const note = advice?.notes[action] ?? (isAdvised ? "hint" : tag);
  const classes = [isLegal && "legal", why && "barred", isAdvised && "advised"].filter(Boolean).join(" ");
  const refuse = () => why && fill({ why: worded(`You cannot ${isCard(action) ? "play" : "bid"} ${game.labels[action]}: ${why}.`) });
  const element = button(classes, () => (isLegal ? choose(action) : refuse()), ...face, note && make("span", "tag", note));
  element.dataset.action = element.dataset.key = action;
  element.ariaDisabled = !isLegal;
  if (frame.picks_left && isCard(action)) element.ariaPressed = myTurn() && picked().includes(action);
  return element;
}

function heldCards(frame, seat) {
  const isNew = (card) => !frame.tricks.some((past) => past.outcome) && (seat.moved.received ?? seat.moved["picked up"] ?? []).includes(card);
  const held = make("div", "held", ...seat.cards.map((card) => actionButton(frame, card, [cardFace(card)], isNew(card) ? "new" : "")));
  held.style.cssText = `--columns: ${seat.cards.length || 1}; --half: ${Math.ceil(seat.cards.length / 2)}`;
  held.classList.toggle("long", seat.cards.length > 9);
  return held;
}

// The focus leaves with the move, so that pressing Enter once too often chooses nothing.
function send(actions) {
  document.activeElement.blur();
  attempt(async () => follow(await ask("move", { actions })));
}

function choose(card) {
  if (!shown.picks_left) return send([card]);
  const others = picked().filter((other) => other !== card);
  if (others.length === shown.picks_left) return fill({ why: [`You have chosen ${others.length} already. Put one back first.`] });
  keep({ turn: state.at, picked: picked().includes(card) ? others : [...others, card] });
  draw(shown);
}

// The calls on offer. Bids such as 3NT are too many for a screen, so their level is chosen first.
function biddingBox(frame) {
  const calls = [...frame.legal, ...Object.keys(frame.why).map(Number)].sort((a, b) => a - b);
  const levelOf = (call) => game.labels[call].match(/^(\d+)\D/)?.[1];
  const levels = [...new Set(calls.map(levelOf))].filter(Boolean);
  const open = level ?? (advice && levelOf(advice.actions[0])) ?? levels[0];
  const levelButton = (name) => {
    const element = button("", () => ((level = name), draw(shown)), name);
    element.ariaPressed = name === open;
    element.dataset.key = `level-${name}`;
    return element;
  };
  const buttonsOf = (wanted) => calls.filter((call) => levelOf(call) === wanted).map((call) => actionButton(frame, call, callFace(call)));
  return [buttonsOf(undefined), levels.map(levelButton), open ? buttonsOf(open) : []].filter((row) => row.length).map((row) => make("div", "", ...row));
}

function choices(frame) {
  if (!myTurn() || frame.phase === "play") return [];
  if (frame.phase === "bid") return biddingBox(frame);
  const missing = frame.picks_left - picked().length;
  const verb = `${capitalised(frame.phase)} ${frame.picks_left > 1 ? "these cards" : "this card"}`;
  const confirm = button("primary", () => missing || send(picked()), missing ? `Choose ${missing} more` : verb);
  confirm.ariaDisabled = missing > 0;
  return [confirm];
}

const finishLink = (address) => Object.assign(make("a", "primary", "Finish the study"), { href: address });

function whatNext() {
  if (nextHand) return [button("primary", nextHand, "Next hand")];
  if (!hasEnded()) return [];
  if (state.unsaved) return ["This game could not be saved yet.", button("primary", () => attempt(async () => follow(await ask("state"))), "Try again")];
  if (!offer.study) return [state.failure ? "" : button("", review, "Review the game"), button("primary", showStart, "New game")];
  if (state.done < state.of) return [button("primary", () => start({ code: state.code }), "Next game")];
  return ["That was your last game. Thank you!", state.finishUrl ? finishLink(state.finishUrl) : ""];
}

function guidance(frame) {
  if (hasEnded() && state.seed) return `This was deal number ${state.seed}.`;
  if (!myTurn()) return "";
  if (advice) return `Hint: ${advice.agent} would choose ${advice.actions.map((action) => game.labels[action]).join(", ")}. ${advice.legend}`;
  return [...new Set(Object.values(frame.why))].map((why) => `${capitalised(why)}.`).join(" ");
}

function draw(frame, trick = frame.tricks.at(-1), isFresh = false) {
  if (frame.turn !== undefined) shown = frame;
  const [me, ...others] = fromMySeat(frame);
  const focused = document.activeElement.dataset.key;
  const isScored = nextHand || (hasEnded() && !state.failure);
  const round = offer.study ? `Code ${state.code} \u00b7 Game ${Math.min(state.done + !(state.over && !state.failure && !state.unsaved), state.of)} of ${state.of} \u00b7 ` : "";
  fill({
    title: [game.title],
    progress: [round + frame.progress],
    seats: others.map((seat) => placed(seatPlate(frame, seat), frame, seat.index)),
    shown: others.filter((seat) => isPlayer(seat) && seat.cards.length && !seat.hidden).flatMap((seat) => [make("p", "name", seat.name), heldCards(frame, seat)]),
    trick: (trick?.plays ?? []).map(([seat], place, plays) =>
      placed(make("div", isFresh && place === plays.length - 1 ? "played fresh" : "played", ...playedCard(trick, place)), frame, seat),
    ),
    auction: frame.phase === "bid" && !isScored ? auction(frame) : [],
    choices: choices(frame),
    result: isScored ? result(frame) : [],
    me: [seatPlate(frame, me)],
    trump: [...trumpSign(frame, trick), ...suitKey(frame)],
    teams: frame.sides.filter((side) => side.seats.length > 1).map(teamPlate),
    news: worded(advice ? "" : frame.turn === null ? (trick?.outcome ?? "") : frame.news),
    status: [(hasEnded() && state.failure) || frame.status.replace(/^You to/, "Your turn to")],
    why: worded(guidance(frame)),
    hand: [heldCards(frame, me)],
    after: whatNext(),
    goal: [game.goal],
    scores: [scoreSheet(frame)],
    ...boardContents(frame.board),
  });
  for (const id of ["scores", "auction"]) byId(id).scrollTop = byId(id).scrollHeight;
  byId("mine").classList.toggle("two-rows", game.handSize > 9);
  byId("side").hidden = !frame.board;
  byId("hint").hidden = !game.hasHints;
  byId("hint").ariaDisabled = !myTurn();
  document.querySelector(`[data-key="${focused}"]`)?.focus({ preventScroll: true });
}

function hint() {
  if (game.hasHints && myTurn()) attempt(async () => ([advice, level] = [await ask("hint"), null]));
}

function review() {
  attempt(async () => {
    fill({ after: ["Looking for your costliest moves\u2026"] });
    const { page } = await ask("review");
    byId("replay").srcdoc = page;
    byId("save").href = URL.createObjectURL(new Blob([page], { type: "text/html" }));
    byId("review").showModal();
    byId("replay").focus();
  });
}

function showDialog(...children) {
  fill({ "dialog-body": children });
  byId("dialog").showModal();
}

function showTricks() {
  const past = shown.tricks.filter((trick) => trick.outcome).reverse().flatMap((trick) => [
    make("p", "", ...worded(trick.outcome)),
    make("div", "past", ...trick.plays.map(([seat], place) => make("div", "played", ...playedCard(trick, place), game.names[seat]))),
  ]);
  showDialog(...(past.length ? past : [make("p", "", "No trick of this hand has been finished yet.")]), ...auction(shown));
}

function showRules() {
  const keys = "Keys: the arrows move among your choices, and Enter takes one. L shows the last trick, and R the rules.";
  showDialog(make("h1", "", game.title), rulesList(), make("p", "facts", keys));
}

function moveFocus(way) {
  const buttons = ["hand", "shown", "choices", "after"].flatMap((id) => [...byId(id).querySelectorAll("a, button:not([aria-disabled='true'])")]);
  const at = buttons.indexOf(document.activeElement);
  buttons.at(at < 0 ? Math.min(way, 0) : (at + way) % buttons.length)?.focus({ preventScroll: true });
}

const KEYS = { arrowleft: () => moveFocus(-1), arrowright: () => moveFocus(1), h: hint, l: showTricks, r: showRules };
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.repeat) event.preventDefault(); // a held key must not pick a card and put it back
  const isElsewhere = byId("play").hidden || document.querySelector("dialog[open]") || event.target === byId("pace");
  if (!isElsewhere && !event.altKey && !event.ctrlKey && !event.metaKey) KEYS[event.key.toLowerCase()]?.();
});
byId("pace").addEventListener("change", () => (localStorage.pace = byId("pace").value));
byId("hint").addEventListener("click", hint);
byId("show-tricks").addEventListener("click", showTricks);
byId("show-rules").addEventListener("click", showRules);
byId("pace").value = localStorage.pace ?? byId("pace").value;
