import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error", "no-eval": "error" } },
  { files: ["page/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  // These run in Node, and pass functions to the page.
  { files: ["browser/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
