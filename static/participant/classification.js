import { makeChoice, markEarlier, offer } from "./choices.js";
import { addFilter } from "./filter.js";
import { find, work } from "./page.js";
import { runSteps } from "./steps.js";

// More keys than these would take longer to find than a name takes to type.
const KEYS = "123456789ABCDEFGHJKLMNPQ";
const { categories } = work;
const filtered = categories.length > KEYS.length;

const choices = new Map(categories.map((label, index) => {
  const choice = makeChoice(label, filtered ? "div" : "button");
  offer(choice, { label }, ...(filtered ? [] : [KEYS[index]]));
  return [label, choice];
}));
find("choices").append(...choices.values());
find("choices").classList.toggle("few", categories.length <= 6);
const resetFilter = filtered && addFilter([...choices.values()]);

offer(find("unknown"), { label: null }, filtered ? "?" : "0");
choices.set(null, find("unknown"));

runSteps((item, earlier) => {
  const chosen = earlier && choices.get(earlier.label);
  markEarlier(choices.values(), chosen);
  // A button that kept the focus would suggest the same answer for the next picture.
  find("question").focus({ preventScroll: true });
  if (filtered) resetFilter(chosen);
});
