/* The numbers and texts of the payload. payload.h describes the encoding. */

const FIRST_DIGIT = 63;
const MORE = 32;

export class Digits {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.at = 0;
  }

  next() {
    let value = 0;
    for (let scale = 1; ; scale *= MORE) {
      const digit = this.text.charCodeAt(this.at++) - FIRST_DIGIT;
      if (!(digit >= MORE)) return value + digit * scale;
      value += (digit - MORE) * scale;
    }
  }
}

/**
 * The text that was split over all the elements with this tag.
 * @param {Element} payload
 * @param {string} tag
 */
export function contentsOf(payload, tag) {
  return Array.from(payload.getElementsByTagName(tag), (part) => part.textContent).join("");
}

/**
 * 0 if it is absent.
 * @param {Element} element
 * @param {string} attribute
 */
export function numberOf(element, attribute) {
  return Number(element.getAttribute(attribute));
}
