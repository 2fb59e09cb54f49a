const offer = JSON.parse(byId("data").textContent);
// Each tab keeps its own game. A new one takes up the browser's last, except in a study, where it may be another person's.
let state = { id: sessionStorage.game ?? (offer.study ? null : localStorage.game) }; // the server's latest reply
let game; // its table
let shown; // the frame on the screen
let busy = false; // a request or the others' moves are under way, and clicks do nothing
let picked = []; // the cards of a pass that is not confirmed yet
let advice = null;
let nextHand = null; // what to call when the player has read a hand's scores

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const pause = (beats) => sleep(beats * byId("pace").value);
const notify = (text) => (byId("notice").textContent = text);
const handOf = (frame) => frame.scores.length - (frame.turn === null);
const myTurn = () => !busy && !state.over && shown.turn === game.you;

function button(classes, action, ...children) {
  const element = make("button", classes, ...children);
  // The second click of a double click would land on whatever has taken the first one's place.
  element.addEventListener("click", (event) => event.detail < 2 && action());
  return element;
}

// Sending a request twice is safe, since it names the game and the move that it was meant for.
async function ask(name, details = {}) {
  const body = JSON.stringify({ id: state.id, at: state.at, ...details });
  for (let lost = false; ; await sleep(500)) {
    const response = await fetch(`api/${name}`, { method: "POST", headers: { "Content-Type": "application/json" }, body }).catch(() => null);
    if (!response || [502, 504].includes(response.status)) {
      lost = true;
      notify("The connection is lost. Trying again\u2026");
    } else if (response.status !== 423) {
      if (lost) notify("");
      const reply = await response.json().catch(() => ({ error: "The server could not do that. Its log has the cause." }));
      if (response.ok) return reply;
      throw Object.assign(new Error(reply.error), { status: response.status });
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
    if (error.status === 409 || !byId("play").hidden) await ask("state").then(follow).catch((again) => notify(again.message));
  }
  busy = false;
  if (byId("play").hidden) return;
  draw(shown);
  if (!document.activeElement.closest("#mine, dialog")) moveFocus(1);
}

function remember({ id }) {
  sessionStorage.game = id;
  if (!offer.study) localStorage.game = id;
}

// Show a reply's moves one by one, and the agents' after them, which are fetched meanwhile.
async function follow(reply) {
  if (!reply.id) return (state = {}), showStart();
  if (reply.id !== state.id) shown = null;
  remember(reply);
  [game, picked, advice] = [reply.game, [], null];
  [byId("start").hidden, byId("play").hidden] = [true, false];
  while (reply) {
    state = reply;
    const next = reply.waiting ? ask("advance") : null;
    for (const frame of reply.frames) await animate(frame);
    reply = await next;
  }
}

async function animate(frame) {
  const isNewHand = !shown || handOf(frame) !== handOf(shown);
  const seen = isNewHand ? 0 : shown.tricks.flatMap((trick) => trick.plays).length;
  // A seat that the rules play can add several cards to one frame.
  const steps = frame.tricks.flatMap((trick) =>
    trick.plays.map((_, place) => (place + 1 < trick.plays.length ? { plays: trick.plays.slice(0, place + 1) } : trick)),
  );
  const isBid = !isNewHand && shown.phase === "bid" && frame.turn !== shown.turn;
  for (const trick of shown ? steps.slice(seen) : []) {
    draw(trick === steps.at(-1) ? frame : { ...frame, turn: undefined, news: trick.outcome ?? "", status: "" }, trick, true);
    if (trick !== steps.at(-1) || frame.turn !== game.you) await pause(trick.outcome ? 3 : 1);
  }
  draw(frame);
  if (isBid && frame.turn !== game.you) await pause(1);
  if (frame.turn === null && frame.progress !== "Game over") {
    await new Promise((resolve) => {
      nextHand = resolve;
      draw(frame);
      moveFocus(1);
    });
    nextHand = null;
  }
}

// The directions of the seats from the middle of the table, clockwise from the player's own.
const DIRECTIONS = {
  2: [[0, 1], [0, -1]],
  3: [[0, 1], [-1, -0.5], [1, -0.5]],
  4: [[0, 1], [-1, 0], [0, -1], [1, 0]],
  5: [[0, 1], [-1, 0.5], [-0.65, -1], [0.65, -1], [1, 0.5]],
};

function placed(element, frame, seat) {
  const order = frame.seats.map(({ index }) => index);
  const [x, y] = DIRECTIONS[order.length][(order.indexOf(seat) - order.indexOf(game.you) + order.length) % order.length];
  element.style.cssText = `--x: ${x}; --y: ${y}`;
  element.classList.toggle("top", y === -1);
  return element;
}

function seatPlate(frame, seat) {
  const isMine = seat.index === game.you;
  const backs = Array.from({ length: seat.hidden }, () => make("div", "", make("div", "card back")));
  return make(
    "div",
    seat.index === frame.turn ? "seat on-turn" : "seat",
    make("div", "name", seat.name),
    make("div", "facts", [game.agents[seat.index], seat.role, `total\u00a0${seat.total}`].filter(Boolean).join(" \u00b7 ")),
    isMine ? "" : make("div", "line", ...seat.cards.map((card) => cardFace(card))),
    isMine ? "" : labelled(make("div", "fan", ...backs), `${seat.hidden} cards face down`),
    make("div", "tally", seat.tally),
    pile(seat),
    ...passes(seat),
  );
}

function scoreSheet(frame, latest = 12) {
  const row = (classes, tag, title, cells) => make("tr", classes, make("th", "", title), ...cells.map((cell) => make(tag, "", cell)));
  const totals = game.names.map((_, player) => frame.seats.find((seat) => seat.index === player).total);
  const hands = frame.scores.map((scores, hand) => row("", "td", `Hand ${hand + 1}`, scores)).slice(-latest);
  return make("table", "", row("", "th", "", game.names), ...hands, row("totals", "td", "Total", totals));
}

// A card of the hand or a bid. One that is not allowed can still be pressed, to learn why.
function actionButton(frame, action, face, tag = "") {
  const [isLegal, why] = [myTurn() && frame.legal.includes(action), myTurn() && frame.why[action]];
  const isAdvised = advice?.actions.includes(action);
  const note = advice?.notes[action] ?? (isAdvised ? "hint" : tag);
  const classes = [isLegal && "legal", why && "barred", isAdvised && "advised"].filter(Boolean).join(" ");
  const refuse = () => why && fill({ why: [`Not ${game.actions[action]}: ${why}.`] });
  const element = button(classes, () => (isLegal ? choose(action) : refuse()), face, note && make("span", "tag", note));
  element.dataset.action = action;
  element.ariaDisabled = !isLegal;
  if (frame.phase === "pass") element.ariaPressed = picked.includes(action);
  return element;
}

const send = (actions) => attempt(async () => follow(await ask("move", { actions })));

function choose(action) {
  if (shown.phase !== "pass") return send([action]);
  picked = picked.includes(action) ? picked.filter((card) => card !== action) : [...picked, action].slice(-shown.picks_left);
  draw(shown);
}

function choices(frame) {
  if (nextHand) return [button("primary", nextHand, "Next hand")];
  if (state.over && !busy) {
    if (!offer.study) return [state.failure ? "" : button("", review, "Review the game"), button("primary", showStart, "New game")];
    return state.done < state.of ? [button("primary", () => start({ code: state.code }), "Next game")] : ["That was your last game. Thank you!"];
  }
  if (!myTurn() || frame.phase === "play") return [];
  if (frame.phase === "bid") return game.actions.flatMap((_, action) => (isCard(action) ? [] : actionButton(frame, action, String(action - game.cards.length))));
  const missing = frame.picks_left - picked.length;
  const confirm = button("primary", () => missing || send(picked), missing ? `Choose ${missing} more` : "Pass these cards");
  confirm.ariaDisabled = missing > 0;
  return [confirm];
}

function guidance(frame) {
  if (state.over && !busy && state.seed) return `The seed was ${state.seed}.`;
  if (!myTurn()) return "";
  if (advice) return `${advice.agent} would choose ${advice.actions.map((action) => game.actions[action]).join(", ")}.`;
  return [...new Set(Object.values(frame.why))].map((why) => `${why[0].toUpperCase()}${why.slice(1)}.`).join(" ");
}

function draw(frame, trick = frame.tricks.at(-1), isFresh = false) {
  if (frame.turn !== undefined) shown = frame;
  const me = frame.seats.find((seat) => seat.index === game.you);
  const focused = document.activeElement.dataset.action;
  const isNew = (card) => !frame.tricks.some((past) => past.outcome) && me.received.includes(card);
  const ended = state.over && !busy;
  fill({
    title: [game.title],
    progress: [offer.study ? `Game ${Math.min(state.done + !(state.over && !state.failure), state.of)} of ${state.of}. ` : "", frame.progress, ...suitKey(frame)],
    trump: trumpSign(frame),
    seats: frame.seats.filter((seat) => seat !== me).map((seat) => placed(seatPlate(frame, seat), frame, seat.index)),
    trick: (trick?.plays ?? []).map(([seat], place, plays) =>
      placed(make("div", isFresh && place === plays.length - 1 ? "played fresh" : "played", ...playedCard(trick, place)), frame, seat),
    ),
    result: nextHand || (ended && !state.failure) ? [scoreSheet(frame, 4)] : [],
    news: [frame.news],
    status: [(ended && state.failure) || frame.status.replace(/^You to/, "Your turn to")],
    why: [guidance(frame)],
    choices: choices(frame),
    hand: me.cards.map((card) => actionButton(frame, card, cardFace(card), isNew(card) ? "new" : "")),
    me: [seatPlate(frame, me)],
    goal: [`${game.lowScoreWins ? "lowest" : "highest"} wins`],
    scores: [scoreSheet(frame)],
    ...boardContents(frame.board),
  });
  const held = me.cards.length || 1;
  byId("hand").style.cssText = `--columns: ${held}; --phone-columns: ${held > 9 ? Math.ceil(held / 2) : held}`;
  byId("hand").classList.toggle("long", held > 9);
  byId("side").hidden = !frame.board;
  byId("hint").ariaDisabled = !myTurn();
  document.querySelector(`[data-action="${focused}"]`)?.focus({ preventScroll: true });
}

function hint() {
  if (!offer.study && myTurn()) attempt(async () => (advice = await ask("hint")));
}

function review() {
  attempt(async () => {
    fill({ choices: ["Looking for your costliest moves\u2026"] });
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
    make("p", "", trick.outcome),
    make("div", "past", ...trick.plays.map(([seat], place) => make("div", "played", ...playedCard(trick, place), game.names[seat]))),
  ]);
  showDialog(...(past.length ? past : ["No trick of this hand has been finished yet."]));
}

function showRules() {
  const [title, ...rules] = game.rules.split(/\n[ \d]\d\. /);
  const keys = "Keys: the arrows move among your cards, and Enter chooses one. L shows the last trick, and R the rules.";
  showDialog(make("h1", "", title), make("ol", "", ...rules.map((rule) => make("li", "", rule))), make("p", "facts", keys));
}

// The start page.
const LABELS = { num_players: "Players", num_hands: "Hands" };
const menuOf = (names) => make("select", "", ...names.map((name) => new Option(name, name)));

function start(details) {
  if (!busy) return attempt(async () => follow(await ask("start", details)));
  ask("start", details).then((reply) => (remember(reply), location.reload()), (error) => notify(error.message)); // the old game is still moving
}

function optionField([name, { value, choices }]) {
  const isMenu = typeof value === "string" || (typeof value === "number" && choices.length > 0);
  const input = isMenu ? menuOf(choices.length ? choices : [value]) : make("input", "");
  if (!isMenu) input.type = typeof value === "boolean" ? "checkbox" : Array.isArray(value) ? "text" : "number";
  Object.assign(input, { name, checked: value === true, value: Array.isArray(value) ? value.join(" ") : (value ?? "") });
  input.read = () => {
    if (typeof value === "boolean") return input.checked;
    if (Array.isArray(value)) return input.value.split(/[\s,]+/).filter(Boolean).map(Number);
    return typeof value === "string" ? input.value : input.value === "" ? value : Number(input.value);
  };
  return make("label", "", LABELS[name] ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " "), input);
}

function chosenTable() {
  const options = [...byId("options").elements].map((input) => [input.name, input.read()]);
  return { game: byId("games").value, options: Object.fromEntries(options) };
}

// Which agents can play depends on the options, so the server is asked again whenever one changes.
let seatsOffered;
async function offerSeats() {
  const table = chosenTable();
  const reply = await ask("seats", table).catch((error) => ({ error: error.message, seats: [] }));
  if (JSON.stringify(table) !== JSON.stringify(chosenTable())) return;
  const before = Object.fromEntries([...byId("agents").elements].map((menu) => [menu.name, menu.chosen]));
  const fields = reply.seats.map((agents, place) => {
    const name = reply.names[place];
    const menu = Object.assign(menuOf(agents), { name, chosen: before[name], onchange: () => (menu.chosen = menu.value) });
    if (agents.includes(menu.chosen)) menu.value = menu.chosen;
    return make("label", "", name, menu);
  });
  fill({ agents: fields });
  notify(reply.error ?? "");
  byId("options").elements.num_hands.placeholder = reply.hands ?? "";
}

function offerOptions() {
  fill({ options: Object.entries(offer.games[byId("games").selectedIndex].options).map(optionField) });
  seatsOffered = offerSeats();
}

function showStart() {
  [byId("start").hidden, byId("play").hidden, byId("back").hidden] = [false, true, !state.id];
  if (!offer.study && !seatsOffered) offerOptions();
  byId(offer.study ? "code" : "deal").focus();
}

byId("start").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (offer.study) return start({ code: byId("code").value });
  await seatsOffered;
  start({ ...chosenTable(), agents: [...byId("agents").elements].map((menu) => menu.value), seed: byId("seed").value });
});
byId("games").addEventListener("change", offerOptions);
byId("options").addEventListener("change", () => (seatsOffered = offerSeats()));
byId("pace").addEventListener("change", () => (localStorage.pace = byId("pace").value));
byId("hint").addEventListener("click", hint);
byId("show-tricks").addEventListener("click", showTricks);
byId("show-rules").addEventListener("click", showRules);
byId("leave").addEventListener("click", showStart);
byId("back").addEventListener("click", () => {
  [byId("start").hidden, byId("play").hidden] = [true, false];
  draw(shown);
});

function moveFocus(way) {
  const buttons = [...document.querySelectorAll("#mine button:not([aria-disabled='true'])")];
  buttons.at((buttons.indexOf(document.activeElement) + way) % buttons.length)?.focus({ preventScroll: true });
}

const KEYS = { arrowleft: () => moveFocus(-1), arrowright: () => moveFocus(1), h: hint, l: showTricks, r: showRules };
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.repeat) event.preventDefault(); // a key that is held must not play card after card
  const isElsewhere = byId("play").hidden || document.querySelector("dialog[open]") || event.target === byId("pace");
  if (!isElsewhere && !event.altKey && !event.ctrlKey && !event.metaKey) KEYS[event.key.toLowerCase()]?.();
});

fill({ games: offer.games.map(({ name, title }) => new Option(title, name)) });
byId(offer.study ? "choose" : "enrol").hidden = true;
byId("hint").hidden = offer.study;
if (offer.study) [byId("leave").textContent, byId("deal").textContent] = ["Change code", "Play"];
byId("pace").value = localStorage.pace ?? byId("pace").value;
attempt(async () => follow(await ask("state")));
