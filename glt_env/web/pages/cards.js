"use strict";

// What the replay and the table both draw. Python sends a frame for each position, so no rule is known here.
// Each page keeps the suits, cards and actions of its table in `game`.
const byId = (id) => document.getElementById(id);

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
const suitChip = (suit, text) => inSuit(make("span", "chip", text), suit);
const cardChip = (card) => suitChip(game.cards[card].suit, game.cards[card].rank + shape(game.cards[card].suit));
const cardBack = () => labelled(make("div", "card back"), "face down");
const isCard = (action) => action < game.cards.length;
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const tableRow = (classes, ...cells) => make("tr", classes, ...cells.map((cell) => (typeof cell === "string" ? make("td", "", cell) : cell)));
const COURT = { J: "\u265e", Q: "\u265b", K: "\u265a" };

// Give each element, by its id, these children.
function fill(contents) {
  for (const [id, children] of Object.entries(contents)) byId(id).replaceChildren(...children);
}

// A sentence, with each card's name drawn as the card: TD as a ten and a diamond. A bid such as 1D is drawn likewise.
function worded(text) {
  return text.split(/([\p{L}\p{N}]+)/u).filter(Boolean).map((word) => {
    const card = game.cards.findIndex(({ name }) => name === word);
    const suit = /^\d\D$/.test(word) && game.labels.includes(word) ? game.suits.findIndex(({ name }) => name[0] === word[1]) : -1;
    return card >= 0 ? cardChip(card) : suit >= 0 ? suitChip(suit, word[0] + shape(suit)) : word;
  });
}

function callFace(call) {
  const suit = game.suits.findIndex(({ name }) => name.toLowerCase() === game.labels[call].toLowerCase());
  return suit < 0 ? worded(capitalised(game.labels[call])) : [suitChip(suit, suitName(suit))];
}

// The calls so far, with a column for each player from the first to speak.
function auction({ calls, seats }) {
  if (!calls.length) return [];
  const columnOf = (seat) => (seat - calls[0][0] + seats.length) % seats.length;
  const rows = [];
  calls.forEach(([seat, call], place) => {
    if (place === 0 || columnOf(seat) <= columnOf(calls[place - 1][0])) rows.push(seats.map(() => ""));
    rows.at(-1)[columnOf(seat)] = make("td", "", ...callFace(call));
  });
  const names = seats.toSorted((a, b) => columnOf(a.index) - columnOf(b.index)).map(({ name }) => make("th", "", name));
  return [make("table", "calls", tableRow("", ...names), ...rows.map((row) => tableRow("", ...row)))];
}

const rulesList = () => make("ol", "", ...game.rules.map((rule) => make("li", "", ...worded(rule))));

function cardFace(card, classes = "") {
  const { name, rank, suit } = game.cards[card];
  const index = make("span", "index", make("span", rank.length > 2 ? "long" : "", rank), make("span", "", shape(suit)));
  const face = make("div", `card ${classes}`, index, make("span", "pip", COURT[rank] ?? shape(suit)));
  return labelled(inSuit(face, suit), name);
}

// A card in a trick. The one that is winning has a gold edge, and the others fade once it has won.
function playedCard(trick, place) {
  const [seat, card] = trick.plays[place];
  const isBest = seat === trick.best_seat;
  const tag = isBest && trick.outcome ? "won" : place === 0 ? "led" : "";
  return [cardFace(card, isBest ? "best" : trick.outcome ? "dull" : ""), tag && make("span", "tag", tag)];
}

function pile(seat) {
  const counts = seat.pile.map((number, suit) => {
    const label = `${game.pileLabel} ${number} ${game.suits[suit].name}`;
    return number ? labelled(suitChip(suit, `${shape(suit)}\u00d7${number}`), label) : "";
  });
  return make("div", "pile", ...counts, ...seat.prizes.map(cardChip));
}

function passes(seat) {
  return Object.entries(seat.moved).map(([verb, cards]) => make("div", "pile facts", verb, ...cards.map(cardChip)));
}

// Where the trump moves, a finished trick keeps its own beside it.
function trumpSign(frame, trick = frame.tricks.at(-1)) {
  const chip = (suit) => suitChip(suit, suitName(suit));
  const past = trick?.trump ?? frame.trump;
  const trump = past === null ? [] : ["Trump ", chip(past)];
  const next = frame.trump !== null && frame.trump !== past ? ["Next trick ", chip(frame.trump)] : [];
  const signs = [frame.contract ? worded(frame.contract) : [], trump, next, ...frame.turned_up.map((card) => ["Turned up ", cardChip(card)])];
  return signs.filter((sign) => sign.length).flatMap((sign, place) => (place ? [" \u00b7 ", ...sign] : sign));
}

// The usual suits need no key, and a board names the others itself.
function suitKey(frame) {
  const isNeeded = !frame.board && game.suits.some((suit) => !"\u2663\u2666\u2665\u2660".includes(suit.shape));
  return isNeeded ? [make("span", "pile", ...game.suits.map((_, suit) => suitChip(suit, suitName(suit))))] : [];
}

function boardContents(board) {
  return { "board-title": [board?.title ?? ""], "board-note": [board?.note ?? ""], board: board?.rows.map(boardRow) ?? [] };
}

function boardRow(row, suit) {
  const places = [...row.cards, ...row.gaps].sort((a, b) => a - b);
  const gap = (card) => labelled(cardFace(card, "gap"), `no ${game.cards[card].name} yet`);
  return make(
    "div",
    row.closed ? "row closed" : "row",
    make("p", "", make("strong", "", suitName(suit)), make("span", "note", row.gaps.length && !row.closed ? "" : row.note)),
    make("div", "cards", ...places.map((card) => (row.gaps.includes(card) ? gap(card) : cardFace(card)))),
  );
}

