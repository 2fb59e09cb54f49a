// The start page: a form that chooses a game or, in a study, asks for a code.
const form = kept.form ?? { game: offer.games[0]?.name, options: {}, agents: {}, seed: "" }; // options and agents are by game
const menuOf = (names) => make("select", "", ...names.map((name) => new Option(capitalised(`${name}`).replaceAll("_", " "), name)));
let seatsOffered;

function start(details) {
  if (!busy) return attempt(async () => follow(await ask("start", details)));
  // The old game's moves are still being shown, and a reload is the sure way to stop them.
  return ask("start", details).then(({ id }) => (remember(id), location.reload()), (error) => notify(error.message));
}

function optionField([name, { label, value: usual, choices }]) {
  const value = form.options[form.game]?.[name] ?? usual;
  const isMenu = typeof usual === "string" || (typeof usual === "number" && choices.length > 0);
  const input = isMenu ? menuOf(choices.length ? choices : [usual]) : make("input", "");
  if (!isMenu) input.type = typeof usual === "boolean" ? "checkbox" : Array.isArray(usual) ? "text" : "number";
  Object.assign(input, { name, checked: value === true, value: Array.isArray(value) ? value.join(" ") : value });
  input.read = () => {
    if (typeof usual === "boolean") return input.checked;
    if (Array.isArray(usual)) return input.value.split(/[\s,]+/).filter(Boolean).map(Number);
    return typeof usual === "string" || input.value === "" ? input.value : Number(input.value);
  };
  return make("label", "", label, input);
}

const chosenTable = () => ({ game: form.game, options: Object.fromEntries([...byId("options").elements].map((input) => [input.name, input.read()])) });
const agentMenus = () => [...byId("agents").elements];

// Say what each chosen agent is, and which of the player's choices this table cannot have.
function explainAgents() {
  const names = [...new Set(agentMenus().map((menu) => menu.value))].filter((name) => offer.agents[name.split(":")[0]]);
  const swapped = agentMenus().filter((menu) => menu.wanted !== menu.value);
  fill({
    about: names.map((name) => make("p", "", make("strong", "", name), ` ${offer.agents[name.split(":")[0]]}`)),
    swapped: swapped.map((menu) => `${menu.wanted} cannot play with these options, so ${menu.name} is now ${menu.value}. `),
  });
}

function agentField(name, agents) {
  const wanted = (form.agents[form.game] ??= {});
  const menu = Object.assign(make("select", "", ...agents.map((agent) => new Option(agent))), { name, wanted: (wanted[name] ??= agents[0]) });
  if (agents.includes(menu.wanted)) menu.value = menu.wanted;
  menu.addEventListener("change", () => ((wanted[name] = menu.wanted = menu.value), explainAgents()));
  return make("label", "", name, menu);
}

// Which agents can play depends on the options, so the server is asked again whenever one changes.
async function offerSeats() {
  const table = chosenTable();
  form.options[form.game] = table.options;
  const reply = await ask("seats", table).catch((error) => error);
  if (JSON.stringify(table) !== JSON.stringify(chosenTable())) return;
  notify(reply.message ?? "");
  if (!reply.seats) return;
  fill({ agents: reply.seats.map((agents, place) => agentField(reply.names[place], agents)) });
  explainAgents();
  byId("options").elements.num_hands.placeholder = reply.hands;
  byId("options").elements.play_to?.setAttribute("placeholder", "no target");
}

function offerOptions() {
  form.game = byId("games").value;
  fill({ options: Object.entries(offer.games[byId("games").selectedIndex].options).map(optionField) });
  fill({ agents: [] }); // a choice in the last game's menus would be lost when the server answers
  seatsOffered = offerSeats();
}

function showStart() {
  [byId("start").hidden, byId("play").hidden, byId("back").hidden] = [false, true, !state.id];
  byId("start").ariaBusy = false;
  if (!offer.study && !seatsOffered) offerOptions();
  if (offer.study) byId("code").focus();
}

byId("start").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (byId("start").ariaBusy === "true") return; // a double click
  byId("start").ariaBusy = true;
  await seatsOffered;
  const details = offer.study ? { code: byId("code").value } : { ...chosenTable(), agents: agentMenus().map((menu) => menu.value), seed: form.seed };
  await start(details);
  byId("start").ariaBusy = false;
});
byId("start").addEventListener("change", () => keep({ form }));
byId("games").addEventListener("change", offerOptions);
byId("options").addEventListener("change", () => (seatsOffered = offerSeats()));
byId("seed").addEventListener("input", () => (form.seed = byId("seed").value));
byId("leave").addEventListener("click", () => {
  if (!offer.study) return showStart();
  keep({ game: null });
  location.assign(location.pathname); // without the code in the link
});
byId("back").addEventListener("click", () => {
  [byId("start").hidden, byId("play").hidden] = [true, false];
  draw(shown);
});

fill({ games: offer.games.map(({ name, title }) => new Option(title, name, false, name === form.game)) });
byId(offer.study ? "choose" : "enrol").hidden = true;
byId("seed").value = form.seed;
if (offer.study) {
  // A link with another code is another person, even in the same tab.
  const link = new URLSearchParams(location.search).get(offer.codeParameter) ?? "";
  if (link !== (kept.link ?? "")) keep({ game: null, link });
  [byId("code").value, byId("leave").textContent, byId("deal").textContent] = [link, "Not you?", "Play"];
} else if (!kept.game) {
  keep({ game: localStorage.game }); // a new tab takes up this browser's last game
}
attempt(async () => follow(await ask("state")));
