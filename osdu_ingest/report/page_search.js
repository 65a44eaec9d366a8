// Finds the rows that match what was typed, however an id in them is percent-encoded.

function decoded(typed) {
  try {
    return decodeURIComponent(typed);
  } catch {
    return typed; // a percent sign that encodes nothing
  }
}

// Each character matches itself, and its percent-encoding once or twice.
function patternOf(typed) {
  const alternatives = (character) => {
    const bytes = [...new TextEncoder().encode(character)].map((byte) => byte.toString(16).padStart(2, "0"));
    const eitherCase = (hex) => hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
    const literal = character.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
    return `(?:${literal}|${bytes.map((hex) => `%(?:25)?${eitherCase(hex)}`).join("")})`;
  };
  return decoded(typed).replace(/[^a-zA-Z0-9]/gu, alternatives);
}

// A reference is an id with a final colon, and perhaps a version after it.
const AS_IN_A_REFERENCE = /(?<=.):$|(?<=:.+:.+):\d+$/;

function wordPattern(word) {
  const id = word.replace(AS_IN_A_REFERENCE, "");
  const whole = patternOf(word);
  return new RegExp(id === word ? whole : `${whole}|${patternOf(id)}(?=$|[\\s,])`, "i");
}

// Keeps the items in whose texts every typed word occurs, in either case. Those come first that have exactly what was
// typed as a text or as the end of an id, and among them those in the same case.
function matching(items, typed, textsOf) {
  const query = typed.trim().replace(/^"(.+)",?$/, "$1"); // as it is copied out of JSON
  if (!query) return items;
  const words = query.split(/\s+/).map(wordPattern);
  const exact = `(?:^|:)(?:${patternOf(query)}|${patternOf(query.replace(AS_IN_A_REFERENCE, ""))})$`;
  const ranks = [new RegExp(exact), new RegExp(exact, "i"), /^/];
  const found = ranks.map(() => []);
  for (const item of items) {
    const texts = textsOf(item);
    const occurs = (pattern) => texts.some((each) => pattern.test(each));
    if (words.every(occurs)) found[ranks.findIndex(occurs)].push(item);
  }
  return found.flat();
}
