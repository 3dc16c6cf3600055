import { makeChoice, markEarlier, offer } from "./choices.js";
import { find, work } from "./page.js";
import { runSteps } from "./steps.js";

const sides = [makeChoice(""), makeChoice("")];
offer(sides[0], { side: 0 }, "1", "ArrowLeft");
offer(sides[1], { side: 1 }, "2", "ArrowRight");
find("choices").append(...sides);

runSteps((item, earlier) => {
  sides.forEach((choice, side) => (choice.lastChild.textContent = work.labels[item.id][side]));
  markEarlier(sides, sides[earlier?.side]);
  // A button that kept the focus would suggest the same side for the next picture.
  find("question").focus({ preventScroll: true });
});
