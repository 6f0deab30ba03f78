/** plugin.js runs inside OpenCode. Here it is only text. */
declare const source: string;
export default source;
